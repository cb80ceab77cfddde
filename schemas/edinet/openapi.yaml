openapi: 3.1.0
info: { title: EDINET, version: "2" }
servers: [url: https://api.edinet-fsa.go.jp/api/v2]
paths:
  /documents.json:
    get:
      operationId: listFilings
      summary: 1日分の提出書類の一覧 (list a day's filings)
      description: 有価証券報告書、半期報告書、臨時報告書、大量保有報告書など、その日に提出された書類。
      tags: [開示書類]
      parameters:
        - {
            name: date,
            in: query,
            required: true,
            description: 提出日。過去10年以内,
            schema: { type: string, format: date },
          }
        - { name: type, in: query, schema: { type: integer } }
      responses:
        "200":
          description: 書類の一覧
          content:
            application/json:
              schema:
                type: object
                properties:
                  metadata: { type: object }
                  results:
                    type: array
                    items:
                      type: object
                      properties:
                        docID: &text { type: string }
                        edinetCode: *text
                        secCode: *text
                        JCN: *text
                        filerName: *text
                        docTypeCode: *text
                        docDescription: *text
                        periodStart: *text
                        periodEnd: *text
                        submitDateTime: *text
                        withdrawalStatus: *text
                        legalStatus: *text
                        pdfFlag: *text
                        csvFlag: *text
  /documents/{docID}:
    get:
      operationId: downloadFiling
      summary: 提出書類のダウンロード (download a filing as PDF, XBRL or CSV)
      tags: [開示書類]
      parameters:
        - {
            name: docID,
            in: path,
            required: true,
            description: 書類管理番号,
            schema: { type: string, pattern: "^S[0-9A-Z]{7}$", examples: [S100ABCD] },
          }
        - name: type
          in: query
          required: true
          description: 1 本文とXBRL、2 PDF、3 添付、4 英文、5 CSV。2 以外は ZIP
          schema: { type: integer, enum: [1, 2, 3, 4, 5] }
      responses:
        "200":
          description: ファイル
          content: { application/octet-stream: {}, application/pdf: {} }
