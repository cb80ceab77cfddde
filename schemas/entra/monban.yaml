# Sign-in through Microsoft Entra ID. Set credentials.entra.issuer to https://login.microsoftonline.com/TENANT-ID/v2.0.
credentials:
  entra:
    type: oauth2
    label: Microsoft
    clientId: { env: ENTRA_CLIENT_ID }
    clientSecret: { env: ENTRA_CLIENT_SECRET }
    scopes: [openid, email, profile, offline_access]
    identity:
      # `oid` is the object id that the admin center shows, while `sub` differs for each application.
      - subject: oid
        # Entra's `email` can be set to anything. Only this optional claim says that the domain's owner stands behind it.
        emailVerified: contains(['true', '1'], to_string(xms_edov))
        name: preferred_username || name
        groups: "[groups, roles][]"
