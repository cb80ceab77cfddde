timeZone: Asia/Tokyo
credentials:
  edinet: { type: apiKey, label: EDINET, in: query, name: Subscription-Key, key: { env: EDINET_API_KEY } }

services:
  edinet:
    spec: ./openapi.yaml
    credential: edinet
    writes: deny
    pace: { rate: 1/s }
    # Every failure comes as HTTP 200, in one of two envelopes.
    outcomes:
      - when: to_string(StatusCode || statusCode || metadata.status) == '401'
        outcome: upstream_auth
        advice: EDINET_API_KEY が無効です。EDINET で発行し直してください。
      - {
          when: to_string(StatusCode || statusCode || metadata.status) == '429',
          outcome: rate_limited,
          retryAfter: 60s,
        }
      - when: metadata.status == '404'
        outcome: upstream_rejected
        advice: その書類はないか、日付が過去10年の範囲にありません。当日の一覧は、未明の更新が終わるまでありません。
      - { when: metadata.status == '400', outcome: upstream_rejected }
      - { status: 2xx, contentType: json, when: metadata.status != '200', outcome: upstream_failure }
    source:
      attribution: >-
        出典：EDINET閲覧（提出）サイト（https://disclosure2.edinet-fsa.go.jp/）、PDL1.0（https://www.digital.go.jp/resources/open_data/public_data_license_v1.0）。同サイトより抜粋して作成
      link: https://disclosure2.edinet-fsa.go.jp/
    operations:
      listFilings:
        parameters: { type: { pin: 2 } }
        rows: results
        paging: false
        # Past days are rebuilt each night, and a filing can be withdrawn from them.
        cache:
          - { when: query.date >= $today, timeZone: Asia/Tokyo, for: 60s }
          - { for: 6h }
        source: { asOf: { processed: metadata.processDateTime } }
        notes: 検索条件はなく、1日分がすべて返ります。select で絞るか、list_filings を使います。
      downloadFiling:
        source: { link: "https://disclosure2.edinet-fsa.go.jp/WZEK0040.aspx?{$path.docID}" }

narrowTools:
  list_filings:
    title: 提出書類を探す
    description: >-
      Lists one day's EDINET filings (有価証券報告書 and others), filtered by company or type. There is no search across
      days, so no hit says nothing of other days.
    service: edinet
    operation: listFilings
    arguments:
      date: { type: string, format: date }
      company: { type: string, minLength: 1, optional: true, description: Part of the filer's name. }
      corporateNumber: { type: string, pattern: "^[1-9][0-9]{12}$", optional: true }
      edinetCode: { type: string, pattern: "^[EG][0-9]{5}$", optional: true }
      secCode: { type: string, pattern: "^[0-9][0-9A-Z]{3}0?$", optional: true, description: "A ticker, such as 7203." }
      docTypeCode:
        type: string
        pattern: "^[0-9]{3}$"
        optional: true
        description: 120 annual, 160 half-year, 180 extraordinary, 350 large holding. Add 10 for its correction.
    output: >-
      let $want = $arguments in (results || `[]`)[?(!($want.company) || contains(normalize(filerName), normalize($want.company)))
      && (!($want.corporateNumber) || JCN == $want.corporateNumber)
      && (!($want.edinetCode) || edinetCode == $want.edinetCode)
      && (!($want.secCode) || starts_with(secCode || '', $want.secCode))
      && (!($want.docTypeCode) || docTypeCode == $want.docTypeCode)].{docID: docID, filer: filerName,
      corporateNumber: JCN, edinetCode: edinetCode, secCode: secCode, docTypeCode: docTypeCode,
      description: docDescription, periodEnd: periodEnd, submitted: submitDateTime,
      withdrawn: withdrawalStatus != '0', pdf: pdfFlag == '1', csv: csvFlag == '1',
      link: join('', ['https://disclosure2.edinet-fsa.go.jp/WZEK0040.aspx?', docID])}

recipes:
  edinet-to-register: { file: to-register.md, services: [edinet, houjin] }
