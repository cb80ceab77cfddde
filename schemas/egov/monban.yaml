timeZone: Asia/Tokyo
services:
  egov:
    title: e-Gov法令検索
    spec: https://laws.e-gov.go.jp/api/2/swagger-ui/lawapi-v2.yaml
    baseUrl: https://laws.e-gov.go.jp/api/2
    include: ["GET *"]
    writes: deny
    pace: { rate: 1/s }
    cache:
      - { when: "matches(path.law_id_or_num_or_revision_id, '_')", for: 24h }
      - { for: 1h }
    parameters:
      response_format: { pin: json }
      law_full_text_format: { pin: json }
      include_attached_file_content: { hidden: true }
      law_id_or_num: { pattern: "^([0-9A-Z]{15}|(明治|大正|昭和|平成|令和).+)$" }
      law_id_or_num_or_revision_id:
        pattern: &law "^([0-9A-Z]{15}(_[0-9]{8}_[0-9A-Z]{15})?|(明治|大正|昭和|平成|令和).+)$"
      law_revision_id: { pattern: "^[0-9A-Z]{15}_[0-9]{8}_[0-9A-Z]{15}$" }
    checks:
      - {
          that: "!(query.asof) || query.asof >= '2017-04-01'",
          otherwise: asof は 2017-04-01 以降の日付にしてください。,
        }
    outcomes:
      - when: code == '400021'
        outcome: upstream_rejected
        advice: その条・項はこの法令にありません。番号と時点を確認してください。
      - status: 404
        when: code
        outcome: upstream_rejected
        advice: その法令は見つからないか、指定した時点には存在しません。search_laws で法令IDを調べてください。
    source:
      attribution: 出典：e-Gov法令検索（https://laws.e-gov.go.jp/）。monban が抜粋・加工している場合があります。
      link: https://laws.e-gov.go.jp/
    synonyms:
      法令: [法律, 政令, 省令, 規則, law]
      本文: [条文, article]
      履歴: [改正, 沿革, amendment]
    operations:
      GET /laws:
        parameters: { limit: { default: 20, min: 1, max: 500 } }
        rows: laws
        paging: { style: offset, parameter: offset, size: limit, total: total_count }
        source: { asOf: { updated: "max(laws[].revision_info.updated)" } }
        notes: 並びは関連度ではなく法令ID順です。題名が完全に一致する法令が、後のページにあることがあります。
      GET /keyword:
        parameters: { limit: { default: 20, min: 1, max: 1000 } }
        rows: items
        # Its total counts sentences, and a row is a law.
        paging: { style: cursor, parameter: offset, next: next_offset, total: "`null`" }
        outcomes: [{ status: 404, when: code == '404001', outcome: empty }]
        source: { asOf: { updated: "max(items[].revision_info.updated)" } }
        notes: limit は法令ではなく文の数です。結果から条番号は分かりません。
      GET /law_revisions/*:
        rows: revisions
        paging: false
        source:
          asOf: { updated: "max(revisions[].updated)" }
          link: https://laws.e-gov.go.jp/law/{law_info.law_id}
        notes: 施行中の版は、current_revision_status ではなく施行日で判断します。
      GET /law_data/*:
        source:
          asOf:
            revision: revision_info.law_revision_id
            enforced: revision_info.amendment_enforcement_date
            updated: revision_info.updated
          link: https://laws.e-gov.go.jp/law/{law_info.law_id}
        notes: 全文は数MBになります。elm（例 MainProvision-Article_30_2）で絞るか、get_article を使います。
      GET /law_file/*: &file { cache: false }
      GET /attachment/*: *file

narrowTools:
  search_laws:
    title: 法令を名前で探す
    description: >-
      Finds Japanese laws (法令) by part of a title or an abbreviation, shortest title first. These are candidates:
      choose by title and number, then pass the lawId to get_article or get_law.
    service: egov
    operation: GET /laws
    arguments:
      keyword: { type: string, minLength: 1, maxLength: 200 }
      category: { type: string, enum: [all, acts, orders, rules], optional: true }
    bind:
      query.law_title: keyword
      query.law_type: >-
        lookup(`{"acts": ["Constitution", "Act"], "orders": ["CabinetOrder", "ImperialOrder"],
        "rules": ["MinisterialOrdinance", "Rule"]}`, category)
      query.omit_current_revision_info: true
      query.limit: 200
    pages: 2
    output: &candidates >-
      sort_by(laws || `[]`, &length(revision_info.law_title || ''))[*].{lawId: law_info.law_id,
      title: revision_info.law_title, number: law_info.law_num, type: law_info.law_type,
      abbreviation: revision_info.abbrev, repealed: revision_info.repeal_status != 'None'}

  find_related_laws:
    title: 施行令・施行規則を探す
    description: >-
      Finds the enforcement orders and rules (施行令, 施行規則) of a law, and other laws whose titles hold its name.
      It goes by title alone, so related laws with other names are missing.
    service: egov
    operation: GET /laws
    arguments:
      lawName: { type: string, minLength: 2, maxLength: 200 }
    bind:
      query.law_title: replace(replace(lawName, '施行令', ''), '施行規則', '') || lawName
      query.omit_current_revision_info: true
      query.limit: 200
    pages: 2
    output: *candidates

  get_article:
    title: 条文を読む
    description: Gets one article (条) of a law's main provisions as plain text. It is no legal advice.
    service: egov
    operation: GET /law_data/*
    arguments:
      lawId: &lawId { type: string, pattern: *law, description: "A law id, revision id or law number (法令番号)." }
      article:
        type: string
        pattern: "^第?[0-9０-９〇一二三四五六七八九十百千]+条?([のノ_-][0-9０-９〇一二三四五六七八九十百千]+)*$"
        description: "As people write it: 32, 30の2, 第三十条の二."
      paragraph: { type: integer, minimum: 1, optional: true }
      asof: &asof { type: string, format: date, optional: true, description: The text in force on this day. }
    bind:
      path.law_id_or_num_or_revision_id: lawId
      query.elm: >-
        join('', ['MainProvision-Article_',
        replace(replace(replace(replace(replace(digits(article), '第', ''), '条', ''), 'の', '_'), 'ノ', '_'), '-', '_'),
        paragraph && join('', ['-Paragraph_', to_string(paragraph)]) || ''])
    output: >-
      let $layout = `{"skip": ["Rt", "ParagraphNum"], "lines": ["Item", "Subitem1", "Subitem2", "Subitem3", "TableRow"],
      "spaced": ["ItemTitle", "Subitem1Title", "Subitem2Title", "Subitem3Title", "Column", "TableColumn"]}`,
      $parts = [law_full_text, law_full_text.children][] in
      {lawId: law_info.law_id, law: revision_info.law_title, number: law_info.law_num,
      article: tree_text($parts[?tag == 'ArticleTitle'], $layout) || $arguments.article,
      caption: tree_text($parts[?tag == 'ArticleCaption'], $layout),
      paragraphs: $parts[?tag == 'Paragraph'].{number: attr.Num, text: tree_text(@, $layout)}}
    check: law_full_text.tag

  get_law:
    title: 法令の全文を読む
    description: >-
      Gets a whole law as plain text, without the supplementary provisions of its amendments. A long one comes in pieces;
      for one article, get_article is cheaper.
    service: egov
    operation: GET /law_data/*
    arguments:
      lawId: *lawId
      asof: *asof
    bind:
      path.law_id_or_num_or_revision_id: lawId
      query.omit_amendment_suppl_provision: true
    output: >-
      {lawId: law_info.law_id, law: revision_info.law_title, number: law_info.law_num,
      text: tree_text(law_full_text, `{"skip": ["Rt", "TOC"],
      "lines": ["LawNum", "LawTitle", "EnactStatement", "PartTitle", "ChapterTitle", "SectionTitle", "SubsectionTitle",
      "DivisionTitle", "ArticleCaption", "ArticleTitle", "ParagraphCaption", "Paragraph", "Item", "Subitem1", "Subitem2",
      "Subitem3", "SupplProvisionLabel", "AppdxTableTitle", "TableRow"],
      "spaced": ["ParagraphNum", "ItemTitle", "Subitem1Title", "Subitem2Title", "Subitem3Title", "Column", "TableColumn"]}`)}
    check: law_full_text.tag
