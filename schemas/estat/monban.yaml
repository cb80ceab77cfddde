timeZone: Asia/Tokyo
credentials:
  estat: { type: apiKey, label: e-Stat, in: query, name: appId, key: { env: ESTAT_APP_ID } }

services:
  estat:
    spec: ./openapi.yaml
    credential: estat
    writes: deny
    timeout: 45s
    pace: { rate: 1/s }
    cache: 1h
    parameters:
      limit: { default: 100, min: 1, max: 1000 }
    # The reply's one key differs by endpoint, and the HTTP status may be 200 whatever happened.
    outcomes:
      - when: "[RESULT, *.RESULT][] | [?STATUS == `100`]"
        outcome: upstream_auth
        advice: ESTAT_APP_ID が無効です。e-Stat のマイページで確認してください。
      - { when: "*.RESULT | [?STATUS == `1`]", outcome: empty }
      - { when: "*.RESULT | [?STATUS == `0`]", outcome: ok }
      - { when: "[RESULT, *.RESULT][] | [?STATUS >= `200` && STATUS < `300`]", outcome: upstream_failure }
      - { when: "[RESULT, *.RESULT][] | [?STATUS > `100`]", outcome: upstream_rejected }
      - { status: 2xx, outcome: upstream_failure }
    source:
      attribution: >-
        出典：政府統計の総合窓口(e-Stat)（https://www.e-stat.go.jp/）。monban が抜粋・加工している場合があります。このサービスは、政府統計総合窓口(e-Stat)のAPI機能を使用していますが、サービスの内容は国によって保証されたものではありません。
      link: https://www.e-stat.go.jp/
    operations:
      getStatsList:
        rows: GET_STATS_LIST.DATALIST_INF.TABLE_INF
        paging:
          style: cursor
          parameter: startPosition
          next: GET_STATS_LIST.DATALIST_INF.RESULT_INF.NEXT_KEY
          total: GET_STATS_LIST.DATALIST_INF.NUMBER
        source: { asOf: { updated: "max([GET_STATS_LIST.DATALIST_INF.TABLE_INF][].UPDATED_DATE)" } }
      getMetaInfo:
        cache: 24h
        source:
          asOf:
            updated: GET_META_INFO.METADATA_INF.TABLE_INF.UPDATED_DATE
            surveyed: GET_META_INFO.METADATA_INF.TABLE_INF.SURVEY_DATE
          link: &table https://www.e-stat.go.jp/dbview?sid={$query.statsDataId}
      getStatsData:
        rows: GET_STATS_DATA.STATISTICAL_DATA.DATA_INF.VALUE
        paging:
          style: cursor
          parameter: startPosition
          next: GET_STATS_DATA.STATISTICAL_DATA.RESULT_INF.NEXT_KEY
          total: GET_STATS_DATA.STATISTICAL_DATA.RESULT_INF.TOTAL_NUMBER
        source:
          asOf:
            updated: GET_STATS_DATA.STATISTICAL_DATA.TABLE_INF.UPDATED_DATE
            surveyed: GET_STATS_DATA.STATISTICAL_DATA.TABLE_INF.SURVEY_DATE
          link: *table
        notes: 値は文字列で、「-」「***」「X」などの記号は NOTE が説明します。記号を0として合計しないでください。
      getDataCatalog:
        parameters: { limit: { default: 20, max: 100 } }
        rows: GET_DATA_CATALOG.DATA_CATALOG_LIST_INF.DATA_CATALOG_INF
        paging:
          style: cursor
          parameter: startPosition
          next: GET_DATA_CATALOG.DATA_CATALOG_LIST_INF.RESULT_INF.NEXT_KEY
          total: GET_DATA_CATALOG.DATA_CATALOG_LIST_INF.NUMBER
        source:
          asOf:
            { updated: "max([GET_DATA_CATALOG.DATA_CATALOG_LIST_INF.DATA_CATALOG_INF][].DATASET.LAST_MODIFIED_DATE)" }

narrowTools:
  search_statistics:
    title: 統計表を探す
    description: Finds e-Stat tables (統計表) by words. These are candidates; choose one, then read its dimensions.
    service: estat
    operation: getStatsList
    arguments:
      searchWord: { type: string, minLength: 1, description: Join words with AND or OR. }
      surveyYears: { type: string, optional: true, description: "YYYY, YYYYMM or YYYYMM-YYYYMM." }
      statsCode: { type: string, optional: true, description: A ministry (5 digits) or a survey (8). }
    bind: { query.limit: 30, query.explanationGetFlg: { const: "N" } }
    output: >-
      [GET_STATS_LIST.DATALIST_INF.TABLE_INF][].{statsDataId: "@id", survey: STATISTICS_NAME, title: TITLE."$" || TITLE,
      publisher: GOV_ORG."$", cycle: CYCLE, surveyed: SURVEY_DATE, updated: UPDATED_DATE, values: OVERALL_TOTAL_NUMBER}

  get_statistics_dimensions:
    title: 統計表の分類を見る
    description: Lists a table's dimensions with their codes, which narrow get_statistics.
    service: estat
    operation: getMetaInfo
    arguments:
      statsDataId: &id { type: string, description: With its leading zeros. }
    bind: { query.explanationGetFlg: { const: "N" } }
    output: >-
      [GET_META_INFO.METADATA_INF.CLASS_INF.CLASS_OBJ][].{id: "@id", name: "@name",
      codes: from_items([CLASS][].[to_string("@code"), "@name"])}

  get_statistics:
    title: 統計の値を読む
    description: >-
      Gets a table's values with the names of their categories. Narrow it with codes from get_statistics_dimensions,
      joined by commas. A value may be a symbol that `notes` explains, and is then no zero.
    service: estat
    operation: getStatsData
    arguments:
      statsDataId: *id
      cdTab: &codes { type: string, optional: true }
      cdArea: *codes
      cdTime: *codes
      cdTimeFrom: *codes
      cdTimeTo: *codes
      cdCat01: *codes
      cdCat02: *codes
      cdCat03: *codes
      cdCat04: *codes
      cdCat05: *codes
      limit: { type: integer, minimum: 1, maximum: 1000, default: 100 }
    bind: { query.metaGetFlg: { const: "Y" }, query.explanationGetFlg: { const: "N" } }
    output: >-
      GET_STATS_DATA.STATISTICAL_DATA | let $dimensions = from_items([CLASS_INF.CLASS_OBJ][].[join('', ['@', "@id"]),
      {name: "@name", labels: from_items([CLASS][].[to_string("@code"), "@name"])}]) in
      {survey: TABLE_INF.STATISTICS_NAME, title: TABLE_INF.TITLE."$" || TABLE_INF.TITLE, publisher: TABLE_INF.GOV_ORG."$",
      notes: from_items([DATA_INF.NOTE, DATA_INF.ANNOTATION][] | [?"$"].[to_string("@char" || "@annotation"), "$"]),
      values: [DATA_INF.VALUE][].from_items(items(@)[*].[
      lookup($dimensions, @[0]).name || lookup(`{"$": "value", "@unit": "unit", "@annotation": "annotation"}`, @[0]) || @[0],
      lookup(lookup($dimensions, @[0]).labels, @[1]) || @[1]])}
