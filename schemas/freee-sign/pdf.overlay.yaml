overlay: 1.0.0
info: { title: A contract can be read as a PDF, version: "1" }
actions:
  - target: $.paths['/v1/documents/{document_id}'].get.responses['200']
    update:
      content:
        application/pdf: {}
