timeZone: Asia/Tokyo
credentials:
  sign:
    type: oauth2
    label: freeeサイン
    authorizeUrl: https://ninja-sign.com/oauth/authorize
    tokenUrl: https://ninja-sign.com/oauth/token
    revokeUrl: https://ninja-sign.com/oauth/revoke
    clientId: { env: FREEE_SIGN_CLIENT_ID }
    clientSecret: { env: FREEE_SIGN_CLIENT_SECRET }
    scopes: [all]
    pkce: false
    identity:
      - url: https://ninja-sign.com/v1/users/me
        subject: id
        email: email
        name: name || email
        claims: { sign_user: id }

services:
  sign:
    title: freeeサイン
    spec: https://ninja-sign.com/v1/openapi.yaml
    overlays: [./pdf.overlay.yaml]
    baseUrl: https://ninja-sign.com
    credential: sign
    # The document also lists the endpoints that issue tokens.
    include: ["/v1/*"]
    exclude: ["/v1/token*"]
    synonyms:
      文書: [契約書, 契約, 書類, contract]
      送信: [署名依頼, 締結依頼]
    operations:
      POST /v1/documents/uploads: { fileFields: [body.file.content] }
      POST /v1/pdf_documents: { fileFields: [body.pdf_file.content] }
      POST /v1/documents/{document_id}/confirmations:
        approval: { irreversible: true, record: { operation: "GET /v1/documents/{document_id}" } }
        notes: 相手方へ契約書を送ります。to は署名者1人につき1件の配列です。es_type が esign だと送信ごとに課金されます。

narrowTools:
  sign_file_upload:
    title: 署名用の文書を作成
    description: >-
      Makes a draft contract from a PDF or Office file of up to 10 MB. For `file`, give the handle from the upload link
      tool. `uploader_id` may be left out by someone who signed in through freee Sign.
    service: sign
    operation: POST /v1/documents/uploads
    arguments:
      file: &file { type: string, format: binary }
      file_name: &name { type: string, maxLength: 255, description: With its extension. }
      folder_id: { type: integer }
      uploader_id: { type: integer, optional: true }
      title: { type: string, optional: true }
      signers_count: { type: integer, minimum: 1, maximum: 20, optional: true }
      skip_approval: { type: boolean, optional: true }
    bind:
      body.file: "{name: file_name, content: file}"
      body.uploader_id: &uploader uploader_id || $caller.claims.sign_user
    output: "@"
  sign_pdf_upload:
    title: 締結済みのPDFを保管
    description: Files a PDF of up to 10 MB as a contract that is already concluded. It cannot be sent for signing.
    service: sign
    operation: POST /v1/pdf_documents
    arguments:
      file: *file
      file_name: *name
      folder_id: { type: integer }
      uploader_id: { type: integer, optional: true }
    bind:
      body.pdf_file: "{name: file_name, content: file}"
      body.uploader_id: *uploader
    output: "@"
  sign_pdf_download:
    title: 文書のPDFを取得
    description: Gets a contract as a PDF.
    service: sign
    operation: GET /v1/documents/{document_id}
    arguments:
      document_id: { type: integer }
    bind: { headers.accept: { const: application/pdf } }
    output: [file]

servers:
  sign:
    services: [sign]
    prefix: sign

recipes:
  sign-send-contract: { file: send-contract.md, services: [sign] }
