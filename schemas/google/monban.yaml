# Sign-in through Google.
credentials:
  google:
    type: oauth2
    label: Google
    issuer: https://accounts.google.com
    clientId: { env: GOOGLE_CLIENT_ID }
    clientSecret: { env: GOOGLE_CLIENT_SECRET }
    # Google gives a refresh token only for offline access, and only when it has shown its consent page.
    authorizeParams: { access_type: offline, prompt: consent }
    identity:
      # Anyone can make a private Google account with a work address, and keep it after leaving. Google answers for an
      # address only at Gmail, or in a Workspace, whose domain is `hd`.
      - emailVerified: email_verified && (hd != null || ends_with(email, '@gmail.com'))
        groups: hd
