# Checks of the MCP conformance suite that monban fails, by reason.

It offers no prompts, and so nothing to complete:
  - completion-complete
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - sep-2549-prompts-list-caching-hints
  - sep-2322-non-tool-incomplete

It keeps no session, and sends no logs, progress or updates:
  - logging-set-level
  - tools-call-with-logging
  - tools-call-with-progress
  - resources-subscribe
  - resources-unsubscribe

The suite wants its own test:// resources, and ours are the files of the skill:
  - resources-read-text
  - resources-read-binary
  - resources-templates-read

The suite wants a tool of its own that returns this content:
  - tools-call-audio
  - tools-call-image
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - json-schema-2020-12-tool-found

The suite wants a tool of its own that asks for a form, a sample or roots, and ours ask only to open a URL:
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-general
  - elicitation-sep1330-general
  - sep-2322-elicitation-incomplete
  - sep-2322-list-roots-incomplete
  - sep-2322-sampling-incomplete
  - sep-2322-respect-client-capabilities
  - sep-2322-multi-round-r1
  - sep-2322-multiple-inputs-incomplete
  - sep-2322-request-state-incomplete
  - sep-2322-result-type-included
  - sep-2322-reject-tampered-state
  - sep-2575-server-rejects-undeclared-capability
  - sep-2575-missing-capability-http-400

No tool of ours repeats an argument in a header:
  - sep-2243-server-no-xmcp-tool
  - sep-2243-server-decode-base64
  - sep-2243-server-validate-param-match
  - sep-2243-server-reject-invalid-param-chars
  - sep-2243-server-reject-param-mismatch
