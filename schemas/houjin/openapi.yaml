openapi: 3.1.0
info: { title: 国税庁 法人番号システム, version: "4" }
servers: [url: https://api.houjin-bangou.nta.go.jp/4]
paths:
  /num:
    get:
      operationId: getByNumber
      summary: 法人番号で法人を取得 (get corporations by corporate number)
      tags: [法人]
      parameters:
        - &type { name: type, in: query, required: true, schema: { type: string } }
        - name: number
          in: query
          required: true
          explode: false
          description: 13桁の法人番号。インボイス登録番号の T は除く
          schema:
            {
              type: array,
              maxItems: 10,
              items: { type: string, pattern: "^[1-9][0-9]{12}$", examples: ["7000012050002"] },
            }
        - { name: history, in: query, description: 1 で変更履歴も古い順に返す, schema: { type: integer, enum: [0, 1] } }
      responses: &corporations
        "200":
          description: 法人の一覧
          content:
            application/xml: {}
  /name:
    get:
      operationId: searchByName
      summary: 商号・名称で法人を検索 (search companies by name)
      tags: [法人]
      parameters:
        - *type
        - {
            name: name,
            in: query,
            required: true,
            description: 商号または名称,
            schema: { type: string, minLength: 1, maxLength: 300 },
          }
        - {
            name: mode,
            in: query,
            description: 1 前方一致（既定）、2 部分一致,
            schema: { type: integer, enum: [1, 2] },
          }
        - {
            name: target,
            in: query,
            description: 1 あいまい（既定）、2 文字どおり、3 英語表記,
            schema: { type: integer, enum: [1, 2, 3] },
          }
        - &address {
            name: address,
            in: query,
            description: 都道府県コード2桁、または市区町村まで5桁。99 は国外,
            schema: { type: string, pattern: "^[0-9]{2}([0-9]{3})?$" },
          }
        - &kind
          name: kind
          in: query
          explode: false
          description: 01 国の機関、02 地方公共団体、03 設立登記法人、04 外国会社等
          schema: { type: array, maxItems: 4, items: { type: string, enum: ["01", "02", "03", "04"] } }
        - { name: change, in: query, description: 1 で旧名称・旧所在地も探す, schema: { type: integer, enum: [0, 1] } }
        - { name: close, in: query, description: 0 で閉鎖した法人を除く, schema: { type: integer, enum: [0, 1] } }
        - { name: from, in: query, description: 法人番号の指定日の始め, schema: &date { type: string, format: date } }
        - { name: to, in: query, description: 法人番号の指定日の終わり, schema: *date }
        - &divide {
            name: divide,
            in: query,
            description: ページ番号。1ページは2000件,
            schema: { type: integer, minimum: 1, maximum: 99999 },
          }
      responses: *corporations
  /diff:
    get:
      operationId: listChanges
      summary: 期間内に新設・変更・閉鎖された法人の一覧 (list new and changed corporations)
      tags: [法人]
      parameters:
        - *type
        - { name: from, in: query, required: true, description: 更新日の始め, schema: *date }
        - { name: to, in: query, required: true, description: 更新日の終わり。from から50日以内, schema: *date }
        - *address
        - *kind
        - *divide
      responses: *corporations
