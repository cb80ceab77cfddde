timeZone: Asia/Tokyo
credentials:
  freee:
    type: oauth2
    label: freee
    authorizeUrl: https://accounts.secure.freee.co.jp/public_api/authorize
    tokenUrl: https://accounts.secure.freee.co.jp/public_api/token
    revokeUrl: https://accounts.secure.freee.co.jp/public_api/revoke
    clientId: { env: FREEE_CLIENT_ID }
    clientSecret: { env: FREEE_CLIENT_SECRET }
    scopes: [read, write]
    confinedBy: company_id
    identity:
      - url: https://api.freee.co.jp/api/1/users/me
        subject: user.id
        email: user.email
        name: user.display_name || user.email
      # Nothing says that the two products number their users alike, so the ids are kept apart.
      - url: https://api.freee.co.jp/hr/api/v1/users/me
        subject: id && join('-', ['hr', to_string(id)])
        name: companies[0].display_name

tenants:
  freee:
    in: [query.company_id, path.company_id, body.company_id]
    header: x-freee-company-id
    list:
      - { service: accounting, operation: GET /api/1/companies, rows: companies, label: display_name || name }
      - { service: hr, operation: GET /api/v1/users/me, rows: companies }
    tools:
      list: list_companies
      current: get_current_company
      set: set_current_company
      argument: company_id
      ignore: [name, description]

services:
  accounting:
    <<: &common
      credential: freee
      tenancy: freee
      headers: { freee-using-beta: "true" }
      merge:
        # A record is read with both the id and the code of its partner, and a write takes only one of them.
        leaveOut: { partner_code: partner_id || $changes.partner_id, partner_id: $changes.partner_code }
      outcomes:
        # Most 401s here are about rights or the plan, and a refresh would spend a single-use token for nothing.
        - &expired { status: 401, text: expired_access_token, outcome: upstream_auth, refresh: true }
        - { <<: *expired, text: invalid_access_token }
        - { <<: *expired, text: AHB-3002-0001 }
        - { <<: *expired, text: AHB-3002-0002 }
        - &refused
          status: 401
          text: re_authorization_required
          outcome: upstream_auth
          advice: アプリの権限が変更されています。freee_authenticate のリンクから、もう一度連携してください。
        - <<: *refused
          text: user_do_not_have_permission
          advice: このユーザーには権限がありません。事業所の管理者に権限の付与を依頼してください。
        - <<: *refused
          text: company_not_found
          advice: この事業所を利用できません。freee_list_companies で事業所を確認してください。
        - <<: *refused
          text: freee_plan_limit
          advice: 契約中のプランでは使えない機能です。
        - <<: *refused
          text: source_ip_address_limit
          advice: 事業所がIPアドレスを制限しています。Cloudflare Workers の送信元は固定されないため、管理者に相談してください。
        - status: 401
          outcome: upstream_auth
          advice: トークンの期限切れではありません。ユーザーの権限、事業所、契約プランを確認してください。
        - status: 402
          outcome: upstream_auth
          advice: 契約中のプランでは使えない機能です。
        - status: 403
          outcome: upstream_auth
          advice: アプリにこの操作の権限がないか、アクセス過多で約10分間遮断されています。アプリの権限設定を確認し、続けて呼び出さないでください。
        - status: 429
          outcome: rate_limited
          retryAfter: 60s
          advice: freee の呼び出し回数の上限に達しました。時間をおき、limit を増やして回数を減らしてください。
    title: freee会計
    spec: https://raw.githubusercontent.com/freee/freee-api-schema/master/v2020_06_15/open-api-3/api-schema.json
    baseUrl: https://api.freee.co.jp
    pace: { queue: freee, per: tenant, quotas: { daily: 3000/d } }
    # Most lists give no total, so only a known page size tells the last page from a full one.
    parameters: { limit: { default: 50 } }
    names:
      partner_id: { list: GET /api/1/partners, read: "GET /api/1/partners/{id}" }
      account_item_id: &account { list: GET /api/1/account_items }
      corresponding_income_id: *account
      corresponding_expense_id: *account
      accumulated_dep_account_item_id: *account
      tax_code: { list: "GET /api/1/taxes/companies/{company_id}", id: code, name: name_ja || name }
      item_id: { list: GET /api/1/items, read: "GET /api/1/items/{id}" }
      section_id: { list: GET /api/1/sections }
      tag_ids: { list: GET /api/1/tags, read: "GET /api/1/tags/{id}" }
      segment_1_tag_id: &segment { list: "GET /api/1/segments/{segment_id}/tags", bind: { path.segment_id: 1 } }
      segment_2_tag_id: { <<: *segment, bind: { path.segment_id: 2 } }
      segment_3_tag_id: { <<: *segment, bind: { path.segment_id: 3 } }
      # A wallet's id is unique only within its type.
      walletable_id: &wallet { list: GET /api/1/walletables, bind: { query.type: $parent.walletable_type } }
      from_walletable_id: { <<: *wallet, bind: { query.type: $parent.from_walletable_type } }
      to_walletable_id: { <<: *wallet, bind: { query.type: $parent.to_walletable_type } }
      payer_walletable_id: { <<: *wallet, bind: { query.type: { const: bank_account } } }
    labels:
      issue_date: 発生日
      type:
        values: { income: 収入, expense: 支出, bank_account: 銀行口座, credit_card: クレジットカード, wallet: 現金 }
      entry_side: { values: { income: 入金, expense: 出金 } }
      details.entry_side: { label: 貸借, values: { debit: 借方, credit: 貸方 } }
      partner_id: 取引先
      description: 備考
      account_item_id: 勘定科目
      amount: 金額
      tax_code: 税区分
      vat: 消費税額
      item_id: 品目
      section_id: 部門
      tag_ids: メモタグ
      segment_1_tag_id: セグメント1
      segment_2_tag_id: セグメント2
      segment_3_tag_id: セグメント3
      due_date: 支払期日
      ref_number: 管理番号
      receipt_ids: 証憑ID
      details: 明細
      payments: 決済
      payments.date: 決済日
      walletable_id: 口座
      from_walletable_id: 出金元の口座
      payments.from_walletable_id: 口座
      to_walletable_id: 入金先の口座
      walletable_type: &walletType
        values:
          {
            bank_account: 銀行口座,
            credit_card: クレジットカード,
            wallet: 現金,
            private_account_item: プライベート資金,
          }
      from_walletable_type: *walletType
      to_walletable_type: *walletType
      payments.amount: 決済金額
      status: { values: { settled: 決済済み, unsettled: 未決済, draft: 下書き, in_progress: 申請中 } }
      org_code: { values: { "1": 法人, "2": 個人 } }
      account_type:
        { values: { ordinary: 普通, checking: 当座, earmarked: 納税準備預金, savings: 貯蓄, other: その他 } }
      document_type: { values: { receipt: 領収書, invoice: 請求書, other: その他 } }
      qualified_invoice: &qualified
        values: { qualified: 該当する, not_qualified: 該当しない, unselected: 未選択, unspecified: 未選択 }
      qualified_invoice_status: *qualified
      line_type: { values: { deal_line: 通常の行, negative_line: 控除・マイナス行, withholding_tax: 源泉所得税行 } }
      payment_method:
        values:
          none: 指定なし
          domestic_bank_transfer: 国内振込
          abroad_bank_transfer: 国外振込
          account_transfer: 口座振替
          credit_card: クレジットカード
      approval_action:
        values:
          approve: 承認する
          force_approve: 特権承認する
          cancel: 申請を取り消す
          reject: 却下する
          feedback: 申請者へ差し戻す
          force_feedback: 承認済み・却下済みを取り消す
    synonyms:
      取引: [記帳, 入出金, 収支, 売上, 経費, 売掛金, 買掛金, deal]
      取引先: [顧客, 得意先, 仕入先, 客先, 支払先, 業者, partner]
      振替伝票: [仕訳, 手動仕訳, 決算整理, journal entry]
      仕訳帳: [仕訳データ, 仕訳一覧, 仕訳エクスポート, 仕訳CSV]
      貸借対照表: [試算表, BS, B/S, バランスシート, 資産, 負債, 純資産, trial balance, balance sheet]
      損益計算書: [試算表, PL, P/L, 損益, 利益, 儲け, 業績, 黒字, 赤字, profit and loss]
      製造原価報告書: [製造原価, CR, C/R]
      前年比較: [前期比, 前年比, 前年, 昨年, 去年, 前期]
      総勘定元帳: [元帳, general ledger]
      ファイルボックス: [証憑, 領収書, レシート, 添付, 電子帳簿保存]
      勘定科目: [科目, 勘定, account item]
      税区分: [消費税, 税率, 税コード, 軽減税率]
      口座: [銀行, 預金, 現金, クレジットカード, カード, 通帳]
      口座明細: [入出金明細, カード明細, 銀行明細, 利用明細]
      支払行: [決済, 消込, 入金, 支払済]
      取引（振替）: [資金移動, 口座振替, 口座間]
      経費申請: [経費精算, 立替, 交通費, 出張費]
      支払依頼: [支払申請, 振込依頼]
      各種申請: [稟議, ワークフロー]
      承認操作: [承認, 差戻し, 却下, 決裁]
      申請経路: [承認ルート, 承認フロー, 承認経路]
      固定資産: [減価償却, 資産台帳]
      自動登録ルール: [自動仕訳, 自動で経理]
      事業所: [会社, 顧問先, 会計期間]
    operations:
      /api/1/users/me: { tenantIn: false }
      /api/1/companies: { tenantIn: false }
      /api/1/banks*: { tenantIn: false }
      /api/1/taxes/codes*:
        tenantIn: false
        notes: 事業所で使える税区分は GET /api/1/taxes/companies/{company_id} で調べます。
      /api/1/companies/{id}: { tenantIn: [path.id] }
      GET /api/1/deals: &twenty { parameters: { limit: { default: 20 } } }
      GET /api/1/manual_journals: *twenty
      GET /api/1/transfers: *twenty
      GET /api/1/wallet_txns: *twenty
      /api/1/invoices*:
        { deprecated: true, notes: 旧形式の請求書です。作成と現在の請求書の参照には service invoice を使います。 }
      /api/1/quotations*:
        { deprecated: true, notes: 旧形式の見積書です。作成と現在の見積書の参照には service invoice を使います。 }
      /api/1/reports/*:
        pace: { quotas: { reports: 10/s } }
        notes: 承認待ちの仕訳は、approval_flow_status を all にしない限り含まれません。
      GET /api/1/deals/{id}: &deal
        source: { link: "https://secure.freee.co.jp/deals#deal_id={deal.id}" }
      POST /api/1/deals:
        <<: *deal
        notes: 金額は税込の円、控除はマイナスです。payments を付けると決済済みになります。口座明細は消し込まれません。
      PUT /api/1/deals/{id}:
        <<: *deal
        merge:
          leaveOut: &lines
            receipt_ids: true # attachments stay where none are sent
            # freee computes a tax amount that is left out, and refuses one under a tax code that has none.
            details.vat: vat == `0` || not_null($changes.amount, amount) != amount || not_null($changes.tax_code, tax_code) != tax_code
            # Plans without segments do not show these fields.
            details.segment_1_tag_id: "!segment_1_tag_id || $changes.segment_1_tag_code"
            details.segment_2_tag_id: "!segment_2_tag_id || $changes.segment_2_tag_code"
            details.segment_3_tag_id: "!segment_3_tag_id || $changes.segment_3_tag_code"
          checks:
            # A deduction can be read as a positive amount on the other side, and is written as a negative one.
            - that: sum(details[].amount) == amount
              otherwise: 明細の合計が金額と合いません。控除行や+更新のある取引は、レシピ freee-change-deal の手順で直します
        notes: id を付けて送り直さなかった明細行は削除されます。receipt_ids は添付を置き換えます。
      PUT /api/1/manual_journals/{id}:
        merge:
          leaveOut:
            <<: *lines
            receipt_ids: "!receipt_ids"
            # A line is read with both an id and a code for each of these, and a write takes only one of them.
            details.account_item_code: true
            details.partner_code: true
            details.item_code: true
            details.section_code: true
            details.segment_1_tag_code: true
            details.segment_2_tag_code: true
            details.segment_3_tag_code: true
            details.account_item_id: $changes.account_item_code
            details.partner_id: $changes.partner_code
            details.item_id: $changes.item_code
            details.section_id: $changes.section_code
        notes: id を付けて送り直さなかった貸借行は削除されます。
      POST /api/1/receipts:
        pace: { quotas: { uploads: 300/m } }
        source: { link: "https://secure.freee.co.jp/receipts/{receipt.id}" }
      GET /api/1/receipts/{id}/download:
        pace: { quotas: { downloads: 3/s } }
      /api/1/expense_applications*:
        source: { link: "https://secure.freee.co.jp/expense_applications/{expense_application.id}" }
      POST /api/1/payment_requests: { notes: draft を false にすると、そのまま申請されます。 }
      # Each request starts an export, or asks how one stands.
      GET /api/1/journals: { cache: false, retries: 0 }
      GET /api/1/journals/reports/{id}/status: { cache: false }
      GET /api/1/journals/reports/{id}/download: { charset: shift_jis }

  hr:
    <<: *common
    title: freee人事労務
    spec: https://raw.githubusercontent.com/freee/freee-api-schema/master/hr/open-api-3/api-schema.json
    baseUrl: https://api.freee.co.jp/hr
    pace: { per: tenant, rate: 10000/h }
    parameters: { limit: { default: 50 } }
    synonyms:
      従業員: [社員, スタッフ, 入社, 退職者, 名簿]
      打刻: [出勤, 退勤, 休憩, タイムカード, 出退勤]
      勤怠: [勤務, 出勤簿, 労働時間, 勤務時間]
      勤怠情報月次サマリ: [残業時間, 総労働時間, 有給残, 月次集計]
      給与明細: [給料, 月給, 手取り, 支給額, pay slip]
      賞与明細: [ボーナス]
      基本給: [時給, 昇給, 月給]
      有給休暇: [有休, 年休, 休み]
      特別休暇: [慶弔, 夏季休暇, 忌引]
      残業: [時間外]
      家族情報: [扶養, 配偶者, 子供]
      姓名・住所: [氏名, 引っ越し, 転居, 改姓]
      銀行口座: [振込先, 給与口座]
      健康保険: [社会保険, 標準報酬]
      年末調整: [年調]
      承認操作: [承認, 差戻し, 却下]
    operations:
      /api/v1/users/me: { tenantIn: false }
      GET /api/v1/employees:
        notes: 管理者の権限が必要で、退職者は含まれません。翌月払いの事業所では、指定した月の翌月の情報が返ります。
      PUT /api/v1/employees/{employee_id}/work_records/{date}:
        notes: その日の勤怠を丸ごと上書きします。break_records を空にすると休憩が消えます。

  invoice:
    <<: *common
    title: freee請求書
    spec: https://raw.githubusercontent.com/freee/freee-api-schema/master/iv/open-api-3/api-schema.yml
    baseUrl: https://api.freee.co.jp/iv
    pace: { queue: freee, per: tenant, rate: [30/m, 1500/h], quotas: { daily: 3000/d } }
    parameters: { limit: { default: 20 } }
    names:
      partner_id: { service: accounting, list: GET /api/1/partners, read: "GET /api/1/partners/{id}" }
      account_item_id: { service: accounting, list: GET /api/1/account_items }
      tax_code:
        { service: accounting, list: "GET /api/1/taxes/companies/{company_id}", id: code, name: name_ja || name }
      item_id: { service: accounting, list: GET /api/1/items, read: "GET /api/1/items/{id}" }
      section_id: { service: accounting, list: GET /api/1/sections }
    labels:
      partner_id: 取引先
      description: 摘要
      quantity: 数量
      unit_price: 単価
      account_item_id: 勘定科目
      tax_code: 税区分
      item_id: 品目
      section_id: 部門
      lines: 明細
      tax_entry_method: { values: { in: 税込, out: 税別 } }
      tax_fraction: { values: { omit: 切り捨て, round_up: 切り上げ, round: 四捨五入 } }
    synonyms:
      請求書: [インボイス, 請求]
      発注書: [注文書]
      取消: [キャンセル, 無効]
      復元: [元に戻す]
    operations:
      /invoices*: { source: { link: "https://invoice.secure.freee.co.jp/reports/invoices/{invoice.id}" } }
      /quotations*: { source: { link: "https://invoice.secure.freee.co.jp/reports/quotations/{quotation.id}" } }
      /delivery_slips*:
        source: { link: "https://invoice.secure.freee.co.jp/reports/delivery_slips/{delivery_slip.id}" }

  sm:
    <<: *common
    title: freee販売
    spec: https://raw.githubusercontent.com/freee/freee-api-schema/master/sm/open-api-3/api-schema.yml
    baseUrl: https://api.freee.co.jp/sm
    pace: { per: tenant, rate: [30/m, 1500/h] }
    parameters: { limit: { default: 20 } }
    synonyms:
      案件: [商談, プロジェクト]
      受注: [注文]
      発注: [外注]
      定期売上: [サブスク, 月額, 継続課金]
    operations:
      # Once it is booked, the answer is a redirect to the sale.
      GET /sales_schedules/{id}: { redirects: [self] }

  pm:
    <<: *common
    title: freee工数管理
    optional: true
    spec: https://pm.secure.freee.co.jp/api_docs/swagger.yml
    baseUrl: https://api.freee.co.jp/pm
    pace: { per: tenant, rate: 5000/h }
    parameters: { limit: { default: 50 } }
    synonyms:
      工数: [作業時間, 稼働, タイムシート]
    operations:
      /users/me: { tenantIn: false }

  it_management:
    <<: *common
    title: freee IT管理
    optional: true
    spec: https://api-schema.freee.co.jp/it_management.yml
    baseUrl: https://api.freee.co.jp
    paging: &tokens { style: cursor, parameter: page_token, size: page_size, next: next_page_token }
    notes: 備品の削除は元に戻せません。未知の属性名は、エラーにならず無視されます。

  partner_management:
    <<: *common
    title: freee業務委託管理
    optional: true
    spec: https://api-schema.freee.co.jp/partner_management.yml
    baseUrl: https://api.freee.co.jp
    paging: *tokens

  fixed_asset_management:
    <<: *common
    title: freee固定資産
    optional: true
    spec: https://api-schema.freee.co.jp/fixed_asset_management.yml
    baseUrl: https://api.freee.co.jp
    pace: { per: tenant, rate: [60/m, 1500/h, 3000/d] }
    paging: { style: offset, parameter: offset, size: page_size, total: total_count }
    operations:
      PUT *: { notes: すべての項目を置き換えます。取得した内容から読み取り専用の項目を除いて送り直します。 }
      DELETE *: { notes: 完全に削除します。除却や売却ではありません。それらは Web 画面で行います。 }

narrowTools:
  freee_file_upload:
    title: ファイルボックスへアップロード
    description: >-
      Puts a receipt or invoice in freee's file box (ファイルボックス). For `file`, give the handle from the upload link
      tool. Put the result's id in a deal's receipt_ids.
    service: accounting
    operation: POST /api/1/receipts
    arguments:
      file: { type: string, format: binary }
      company_id: { type: [string, integer] }
      description: { type: string, optional: true }
      receipt_metadatum_partner_name: { type: string, optional: true }
      receipt_metadatum_issue_date: { type: string, format: date, optional: true }
      receipt_metadatum_amount: { type: integer, optional: true }
      qualified_invoice: { type: string, enum: [qualified, not_qualified, unselected], optional: true }
      document_type: { type: string, enum: [receipt, invoice, other], optional: true }
    bind: { body.receipt: file }
    output: [receipt]

servers:
  freee:
    services: [accounting, hr, invoice, sm, pm, it_management, partner_management, fixed_asset_management]
    prefix: freee
    instructions: >-
      事業所が複数あるときは、まず freee_list_companies から選び、freee_set_current_company で設定します。書き込みには必ず
      company_id を付けます。勘定科目・税区分・口座のIDは事業所ごとに違うため、推測せず一覧で調べます。

recipes:
  freee-book-deal: { file: recipes/book-deal.md, services: [accounting] }
  freee-change-deal: { file: recipes/change-deal.md, services: [accounting] }
  freee-book-table: { file: recipes/book-table.md, services: [accounting] }
  freee-bulk-correction: { file: recipes/bulk-correction.md, services: [accounting] }
  freee-all-companies: { file: recipes/all-companies.md, services: [accounting] }
  freee-ledger: { file: recipes/ledger.md, services: [accounting] }
  freee-receivables: { file: recipes/receivables.md, services: [accounting] }
  freee-duplicates: { file: recipes/duplicates.md, services: [accounting] }
  freee-client-csv: { file: recipes/client-csv.md, services: [accounting] }
  freee-expenses: { file: recipes/expenses.md, services: [accounting] }
  freee-reports: { file: recipes/reports.md, services: [accounting] }
  freee-invoices: { file: recipes/invoices.md, services: [invoice] }
  freee-attendance: { file: recipes/attendance.md, services: [hr] }
  freee-pay-slips: { file: recipes/pay-slips.md, services: [hr] }
  freee-hours: { file: recipes/hours.md, services: [pm] }
  freee-troubleshooting: { file: recipes/troubleshooting.md, services: [accounting] }
