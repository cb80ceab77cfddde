timeZone: Asia/Tokyo
services:
  kokkai:
    spec: ./openapi.yaml
    writes: deny
    # The library asks for one request at a time, and a few seconds after each reply.
    pace: { gap: 3s }
    cache:
      - { when: query.issueID || query.speechID, for: 24h }
      - { for: 1h }
    parameters:
      recordPacking: { pin: json }
      maximumRecords: { default: 10, min: 1, max: 100 }
    atLeastOne:
      [
        any,
        speaker,
        nameOfHouse,
        nameOfMeeting,
        from,
        until,
        speakerPosition,
        speakerGroup,
        speakerRole,
        speechNumber,
        speechID,
        issueID,
        sessionFrom,
        sessionTo,
        issueFrom,
        issueTo,
      ]
    checks:
      - {
          that: "!(query.from) || !(query.until) || query.from <= query.until",
          otherwise: from は until 以前の日付にしてください。,
        }
    rows: meetingRecord
    paging: { style: cursor, parameter: startRecord, next: nextRecordPosition, total: numberOfRecords }
    outcomes:
      - { when: "contains(message, '(19001)')", outcome: rate_limited, retryAfter: 30s }
      - when: numberOfRecords == `0`
        outcome: empty
        advice: 会議録の掲載には2〜3週間以上かかります。最近の会議は、まだ収録されていないことがあります。
      - { status: 2xx, when: message && !numberOfRecords, outcome: upstream_rejected }
      - { status: 2xx, when: "!numberOfRecords", outcome: upstream_failure }
    source:
      attribution: 出典：国立国会図書館「国会会議録検索システム」（https://kokkai.ndl.go.jp/）。発言の著作権は発言者に帰属します。
      asOf: { latestMeeting: "max((meetingRecord || speechRecord)[].date)" }
      link: https://kokkai.ndl.go.jp/
    operations:
      getMeetings:
        parameters: { maximumRecords: { default: 1, max: 10 } }
      searchSpeeches:
        rows: speechRecord

narrowTools:
  search_speeches:
    title: 国会の発言を探す
    description: >-
      Finds speeches in the Diet's minutes (国会会議録), newest first, each with its opening words. Give at least one
      condition. get_speech gives a whole text.
    service: kokkai
    operation: searchSpeeches
    arguments:
      any: { type: string, optional: true, description: Words that must all occur. }
      speaker: { type: string, optional: true }
      nameOfHouse: { type: string, enum: [衆議院, 参議院, 両院, 両院協議会], optional: true }
      nameOfMeeting: { type: string, optional: true }
      from: &date { type: string, format: date, optional: true }
      until: *date
    bind: { query.maximumRecords: 30 }
    output: >-
      speechRecord[*].{speechID: speechID, date: date, house: nameOfHouse, meeting: nameOfMeeting, speaker: speaker,
      position: speakerPosition, group: speakerGroup, opening: speech[:150], link: speechURL}

  get_speech:
    title: 発言の全文を読む
    description: Gets the whole text of one speech in the Diet.
    service: kokkai
    operation: searchSpeeches
    arguments:
      speechID: { type: string }
    output: >-
      speechRecord[0].{speechID: speechID, date: date, session: session, house: nameOfHouse, meeting: nameOfMeeting,
      speaker: speaker, position: speakerPosition, group: speakerGroup, text: speech, link: speechURL}
