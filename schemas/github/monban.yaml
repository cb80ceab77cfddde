# Sign-in through GitHub.
credentials:
  github:
    type: oauth2
    label: GitHub
    authorizeUrl: https://github.com/login/oauth/authorize
    tokenUrl: https://github.com/login/oauth/access_token
    clientId: { env: GITHUB_CLIENT_ID }
    clientSecret: { env: GITHUB_CLIENT_SECRET }
    scopes: ["user:email", "read:org"]
    identity:
      - url: https://api.github.com/user
        also:
          emails: https://api.github.com/user/emails?per_page=100
          orgs: https://api.github.com/user/orgs?per_page=100
          teams: https://api.github.com/user/teams?per_page=100
        # A login can be given up and taken by someone else, and an id cannot.
        subject: id
        name: login
        email: emails[?primary] | [0].email
        emailVerified: emails[?primary] | [0].verified
        groups: "[orgs[].login, teams[].join('/', [organization.login, slug])][]"
