openapi: 3.1.0
info: { title: 国会会議録検索システム, version: "1" }
servers: [url: https://kokkai.ndl.go.jp/api]
paths:
  /speech:
    get:
      operationId: searchSpeeches
      summary: 国会の発言を検索 (search speeches in the Diet, with their text)
      description: 質問、答弁などの発言を本文つきで返す。新しい会議が先。
      tags: [国会会議録]
      parameters: &conditions
        - {
            name: any,
            in: query,
            description: 発言に含まれる語。空白で区切ると AND,
            schema: &words { type: string, maxLength: 200 },
          }
        - { name: speaker, in: query, description: 発言者名。空白で区切ると OR, schema: *words }
        - {
            name: nameOfHouse,
            in: query,
            description: 院名,
            schema: { type: string, enum: [衆議院, 参議院, 両院, 両院協議会] },
          }
        - { name: nameOfMeeting, in: query, description: 会議名。空白で区切ると OR, schema: *words }
        - { name: from, in: query, description: 開会日の始め, schema: &date { type: string, format: date } }
        - { name: until, in: query, description: 開会日の終わり, schema: *date }
        - { name: speakerPosition, in: query, description: 肩書き, schema: *words }
        - { name: speakerGroup, in: query, description: 会派の正式名称, schema: *words }
        - { name: speakerRole, in: query, description: 役割, schema: { type: string, enum: [証人, 参考人, 公述人] } }
        - {
            name: searchRange,
            in: query,
            description: any で探す範囲,
            schema: { type: string, enum: [冒頭, 本文, 冒頭・本文] },
          }
        - { name: speechNumber, in: query, description: 発言番号, schema: { type: integer, minimum: 0 } }
        - {
            name: speechID,
            in: query,
            description: 発言ID,
            schema: { type: string, pattern: "^[0-9A-Za-z]{21}_[0-9]{3,4}$" },
          }
        - { name: issueID, in: query, description: 会議録ID, schema: { type: string, pattern: "^[0-9A-Za-z]{21}$" } }
        - {
            name: sessionFrom,
            in: query,
            description: 国会回次の始め。単独ならその回だけ,
            schema: &number { type: integer, minimum: 0, maximum: 999 },
          }
        - { name: sessionTo, in: query, description: 国会回次の終わり, schema: *number }
        - { name: issueFrom, in: query, description: 号数の始め。単独ならその号だけ, schema: *number }
        - { name: issueTo, in: query, description: 号数の終わり, schema: *number }
        - { name: closing, in: query, description: 閉会中の会議だけ, schema: &flag { type: boolean } }
        - { name: supplementAndAppendix, in: query, description: 追録・附録だけ, schema: *flag }
        - { name: contentsAndIndex, in: query, description: 目次・索引だけ, schema: *flag }
        - { name: startRecord, in: query, description: 開始位置, schema: { type: integer, minimum: 1 } }
        - { name: maximumRecords, in: query, description: 件数, schema: { type: integer } }
        - { name: recordPacking, in: query, schema: { type: string } }
      responses:
        "200":
          description: 発言の一覧
          content:
            application/json:
              schema:
                type: object
                properties:
                  numberOfRecords: { type: integer }
                  nextRecordPosition: { type: [integer, "null"] }
                  speechRecord:
                    type: array
                    items:
                      type: object
                      properties:
                        speechID: &text { type: string }
                        issueID: *text
                        date: *text
                        nameOfHouse: *text
                        nameOfMeeting: *text
                        speaker: *text
                        speakerPosition: *text
                        speakerGroup: *text
                        speech: *text
                        speechURL: *text
  /meeting_list:
    get:
      operationId: listMeetings
      summary: 国会の会議の一覧 (list meetings of the Diet, without text)
      tags: [国会会議録]
      parameters: *conditions
      responses: &meetings
        "200":
          description: 会議の一覧
          content:
            application/json:
              schema:
                type: object
                properties:
                  numberOfRecords: { type: integer }
                  nextRecordPosition: { type: [integer, "null"] }
                  meetingRecord:
                    type: array
                    items:
                      type: object
                      properties:
                        issueID: *text
                        date: *text
                        nameOfHouse: *text
                        nameOfMeeting: *text
                        issue: *text
                        meetingURL: *text
                        speechRecord: { type: array, items: { type: object } }
  /meeting:
    get:
      operationId: getMeetings
      summary: 会議録の全文を取得 (get the whole minutes of a meeting)
      description: 1件が数百KBから数MBになる。issueID で1件に絞って使う。
      tags: [国会会議録]
      parameters: *conditions
      responses: *meetings
