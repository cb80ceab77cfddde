# Sign-in through Okta. Set credentials.okta.issuer to https://YOUR-ORG.okta.com.
credentials:
  okta:
    type: oauth2
    label: Okta
    clientId: { env: OKTA_CLIENT_ID }
    clientSecret: { env: OKTA_CLIENT_SECRET }
    # Okta gives groups only for `groups`, and a refresh token only for `offline_access`.
    scopes: [openid, email, profile, groups, offline_access]
