openapi: 3.1.0
info: { title: e-Stat 政府統計の総合窓口, version: "3.0" }
servers: [url: https://api.e-stat.go.jp/rest/3.0/app]
paths:
  /json/getStatsList:
    parameters: &search
      - { name: searchWord, in: query, description: 検索語。AND、OR、NOT でつなぐ, schema: { type: string } }
      - {
          name: surveyYears,
          in: query,
          description: 調査年月,
          schema: &months { type: string, pattern: "^([0-9]{4}|[0-9]{6}|[0-9]{6}-[0-9]{6})$" },
        }
      - { name: openYears, in: query, description: 公開年月, schema: *months }
      - {
          name: statsField,
          in: query,
          description: 統計分野,
          schema: { type: string, pattern: "^[0-9]{2}([0-9]{2})?$" },
        }
      - {
          name: statsCode,
          in: query,
          description: 作成機関5桁、または政府統計コード8桁,
          schema: { type: string, pattern: "^[0-9]{5}([0-9]{3})?$" },
        }
      - {
          name: collectArea,
          in: query,
          description: 1 全国、2 都道府県、3 市区町村,
          schema: { type: integer, enum: [1, 2, 3] },
        }
      - {
          name: updatedDate,
          in: query,
          description: 更新日,
          schema: { type: string, pattern: "^([0-9]{4}|[0-9]{6}|[0-9]{8}|[0-9]{8}-[0-9]{8})$" },
        }
      - &explanation {
          name: explanationGetFlg,
          in: query,
          description: 解説を含める,
          schema: &flag { type: string, enum: ["Y", "N"] },
        }
      - &lang { name: lang, in: query, description: J 日本語、E 英語, schema: { type: string, enum: [J, E] } }
      - &start { name: startPosition, in: query, description: 開始位置, schema: { type: integer, minimum: 1 } }
      - &limit { name: limit, in: query, description: 件数, schema: { type: integer } }
    get:
      operationId: getStatsList
      summary: 統計表を検索 (search statistical tables)
      description: 国勢調査、人口推計、家計調査などの統計表を探し、統計表ID（@id）を得る。
      tags: [統計]
      parameters:
        - {
            name: searchKind,
            in: query,
            description: 1 通常、2 小地域・メッシュ,
            schema: { type: integer, enum: [1, 2] },
          }
      responses: &json
        "200":
          description: 結果。要素が1つの一覧は、配列ではなくその要素になる
          content: { application/json: {} }
  /json/getDataCatalog:
    parameters: *search
    get:
      operationId: getDataCatalog
      summary: 統計のファイルを検索 (search published Excel, CSV and PDF files)
      tags: [統計]
      parameters:
        - {
            name: dataType,
            in: query,
            explode: false,
            schema: { type: array, items: { type: string, enum: [XLS, CSV, PDF, XML, XLS_REP, DB] } },
          }
        - { name: catalogId, in: query, schema: { type: string } }
        - { name: resourceId, in: query, schema: { type: string } }
      responses: *json
  /json/getMetaInfo:
    get:
      operationId: getMetaInfo
      summary: 統計表の分類とコードを取得 (get a table's dimensions and codes)
      tags: [統計]
      parameters:
        - &table {
            name: statsDataId,
            in: query,
            required: true,
            description: 統計表ID,
            schema: { type: string, pattern: "^[0-9A-Za-z]{10,}$", examples: ["0000020202"] },
          }
        - *explanation
        - *lang
      responses: *json
  /json/getStatsData:
    get:
      operationId: getStatsData
      summary: 統計データの値を取得 (get a table's values)
      description: >-
        分類ごとに、cd はコード（カンマ区切りで100個まで）、From と To はその範囲、lv は階層で絞る。値は
        GET_STATS_DATA.STATISTICAL_DATA.DATA_INF.VALUE にあり、コードの名前は CLASS_INF にある。
      tags: [統計]
      responses: *json
      parameters:
        - *table
        - *start
        - *limit
        - { name: metaGetFlg, in: query, description: 分類の名前を含める。N にすると大幅に小さくなる, schema: *flag }
        - { name: annotationGetFlg, in: query, description: 注釈を含める, schema: *flag }
        - *explanation
        - *lang
        - { name: cdTab, in: query, schema: &codes { type: string } }
        - { name: cdTabFrom, in: query, schema: *codes }
        - { name: cdTabTo, in: query, schema: *codes }
        - { name: lvTab, in: query, schema: &levels { type: string, pattern: "^[0-9]*-?[0-9]*$" } }
        - { name: cdTime, in: query, schema: *codes }
        - { name: cdTimeFrom, in: query, schema: *codes }
        - { name: cdTimeTo, in: query, schema: *codes }
        - { name: lvTime, in: query, schema: *levels }
        - { name: cdArea, in: query, schema: *codes }
        - { name: cdAreaFrom, in: query, schema: *codes }
        - { name: cdAreaTo, in: query, schema: *codes }
        - { name: lvArea, in: query, schema: *levels }
        - { name: cdCat01, in: query, schema: *codes }
        - { name: cdCat01From, in: query, schema: *codes }
        - { name: cdCat01To, in: query, schema: *codes }
        - { name: lvCat01, in: query, schema: *levels }
        - { name: cdCat02, in: query, schema: *codes }
        - { name: cdCat02From, in: query, schema: *codes }
        - { name: cdCat02To, in: query, schema: *codes }
        - { name: lvCat02, in: query, schema: *levels }
        - { name: cdCat03, in: query, schema: *codes }
        - { name: cdCat03From, in: query, schema: *codes }
        - { name: cdCat03To, in: query, schema: *codes }
        - { name: lvCat03, in: query, schema: *levels }
        - { name: cdCat04, in: query, schema: *codes }
        - { name: cdCat04From, in: query, schema: *codes }
        - { name: cdCat04To, in: query, schema: *codes }
        - { name: lvCat04, in: query, schema: *levels }
        - { name: cdCat05, in: query, schema: *codes }
        - { name: cdCat05From, in: query, schema: *codes }
        - { name: cdCat05To, in: query, schema: *codes }
        - { name: lvCat05, in: query, schema: *levels }
        - { name: cdCat06, in: query, schema: *codes }
        - { name: cdCat06From, in: query, schema: *codes }
        - { name: cdCat06To, in: query, schema: *codes }
        - { name: lvCat06, in: query, schema: *levels }
        - { name: cdCat07, in: query, schema: *codes }
        - { name: cdCat07From, in: query, schema: *codes }
        - { name: cdCat07To, in: query, schema: *codes }
        - { name: lvCat07, in: query, schema: *levels }
        - { name: cdCat08, in: query, schema: *codes }
        - { name: cdCat08From, in: query, schema: *codes }
        - { name: cdCat08To, in: query, schema: *codes }
        - { name: lvCat08, in: query, schema: *levels }
        - { name: cdCat09, in: query, schema: *codes }
        - { name: cdCat09From, in: query, schema: *codes }
        - { name: cdCat09To, in: query, schema: *codes }
        - { name: lvCat09, in: query, schema: *levels }
        - { name: cdCat10, in: query, schema: *codes }
        - { name: cdCat10From, in: query, schema: *codes }
        - { name: cdCat10To, in: query, schema: *codes }
        - { name: lvCat10, in: query, schema: *levels }
        - { name: cdCat11, in: query, schema: *codes }
        - { name: cdCat11From, in: query, schema: *codes }
        - { name: cdCat11To, in: query, schema: *codes }
        - { name: lvCat11, in: query, schema: *levels }
        - { name: cdCat12, in: query, schema: *codes }
        - { name: cdCat12From, in: query, schema: *codes }
        - { name: cdCat12To, in: query, schema: *codes }
        - { name: lvCat12, in: query, schema: *levels }
        - { name: cdCat13, in: query, schema: *codes }
        - { name: cdCat13From, in: query, schema: *codes }
        - { name: cdCat13To, in: query, schema: *codes }
        - { name: lvCat13, in: query, schema: *levels }
        - { name: cdCat14, in: query, schema: *codes }
        - { name: cdCat14From, in: query, schema: *codes }
        - { name: cdCat14To, in: query, schema: *codes }
        - { name: lvCat14, in: query, schema: *levels }
        - { name: cdCat15, in: query, schema: *codes }
        - { name: cdCat15From, in: query, schema: *codes }
        - { name: cdCat15To, in: query, schema: *codes }
        - { name: lvCat15, in: query, schema: *levels }
