# プリセット freee の接続先を、練習用 freee（npm run practice）に替えます。本番のプロジェクトには入れないでください。
origins:
  https://api.freee.co.jp: http://127.0.0.1:8791
  https://accounts.secure.freee.co.jp: http://127.0.0.1:8791

# 練習用 freee にあるのは会計の一部だけなので、ほかのサービスとレシピは外します。
services:
  accounting:
    spec: http://127.0.0.1:8791/openapi.json
  hr: false
  invoice: false
  sm: false
  pm: false
  it_management: false
  partner_management: false
  fixed_asset_management: false
recipes:
  freee-book-deal: false
  freee-change-deal: false
  freee-book-table: false
  freee-receivables: false
  freee-expenses: false
  freee-reports: false
  freee-invoices: false
  freee-attendance: false
  freee-pay-slips: false
  freee-hours: false
