timeZone: Asia/Tokyo
credentials:
  houjin: { type: apiKey, label: 法人番号システム, in: query, name: id, key: { env: HOUJIN_APP_ID } }

services:
  houjin:
    spec: ./openapi.yaml
    credential: houjin
    writes: deny
    pace: { rate: 1/s }
    cache:
      - { when: query.to < $today && !(query.name), timeZone: Asia/Tokyo, for: 24h }
      - { for: 1h }
    xmlArrays: [corporation]
    rows: corporations.corporation
    paging:
      style: page
      parameter: divide
      defaultSize: 2000
      total: corporations.count
      pageCount: corporations.divideSize
    parameters:
      type: { pin: "12" }
      number: { checkDigit: { at: first, weights: [1, 2], modulus: 9, zeroAs: 9 } }
      name: { width: full, widthUnless: "to_string(query.target) == '3'" }
    outcomes:
      - status: 404
        outcome: upstream_auth
        advice: HOUJIN_APP_ID が無効です。該当する法人がないという意味ではありません。
      - status: 403
        outcome: rate_limited
        retryAfter: 5m
        advice: アクセスが集中したため、このIDが一時的に制限されています。
      - {
          status: 400,
          text: "180,",
          outcome: upstream_rejected,
          advice: 該当が多すぎます。所在地や法人種別で絞ってください。,
        }
      - { status: 2xx, when: corporations.count == '0', outcome: empty }
      - { status: 2xx, when: "!(corporations.count)", outcome: upstream_failure }
    source:
      attribution: このサービスは、国税庁法人番号システムWeb-API機能を利用して取得した情報をもとに作成しているが、サービスの内容は国税庁によって保証されたものではない
      asOf: { database: corporations.lastUpdateDate }
      link: https://www.houjin-bangou.nta.go.jp/
    operations:
      getByNumber:
        paging: false
        source:
          link: https://www.houjin-bangou.nta.go.jp/henkorireki-johoto.html?selHouzinNo={$query.number[0]}
        notes: 登録のない番号は、エラーにならず結果から抜けます。
      searchByName:
        notes: 前方一致では「株式会社」などを除いた名称で探します。同名の法人は多いため、所在地で確かめます。
      listChanges:
        checks:
          - { that: query.from >= '2015-12-01', otherwise: from は 2015-12-01 以降にしてください。 }
          - that: days_between(query.from, query.to) >= `0` && days_between(query.from, query.to) <= `50`
            otherwise: to は from から50日以内にしてください。

narrowTools:
  search_corporations:
    title: 法人を名前で探す
    description: >-
      Finds Japanese corporations whose name holds these words. Many share a name, so these are candidates:
      confirm one by its address, and never take the first unasked.
    service: houjin
    operation: searchByName
    arguments:
      name: { type: string, minLength: 1, maxLength: 150, description: Best without 株式会社 and the like. }
      address: { type: string, optional: true, description: "A prefecture's code (13), or with the city's (13101)." }
    bind: { query.mode: 2 }
    output: >-
      corporations.corporation[*].{corporateNumber: corporateNumber, name: name,
      address: join('', [prefectureName || '', cityName || '', streetNumber || '', addressOutside || '']),
      closed: closeDate || `null`, updated: updateDate}

  get_corporation:
    title: 法人番号で調べる
    description: Gets the register's record of one corporate number (法人番号), which has 13 digits and no T before them.
    service: houjin
    operation: getByNumber
    arguments:
      number: { type: string, pattern: "^[1-9][0-9]{12}$" }
      history: { type: boolean, optional: true, description: "Also former names and addresses, oldest first." }
    bind: { query.history: history && `1` || `0` }
    output: corporations.corporation[*].from_items(items(@)[?@[1] != ''])
