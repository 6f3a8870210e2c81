version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    depguard:
      # Imports point one way: command -> drift -> planner -> state -> config/kinds.
      rules:
        words:
          files: ["**/config/words/*.go", "**/config/lists/*.go", "!$test"]
          deny: [{ pkg: terrantula/, desc: words and lists import nothing of ours }]
        value:
          files: ["**/config/value/*.go", "!$test"]
          list-mode: lax
          allow: [terrantula/config/words]
          deny: [{ pkg: terrantula/, desc: value imports only words }]
        kinds:
          files: ["**/config/kinds/*.go", "!$test"]
          list-mode: lax
          allow: [terrantula/config/value, terrantula/config/words, terrantula/config/lists]
          deny: [{ pkg: terrantula/, desc: "kinds imports only value, words and lists" }]
        config:
          files: ["**/config/**", "!$test"]
          deny:
            - { pkg: terrantula/state, desc: config knows no catalog }
            - { pkg: terrantula/planner, desc: imports point one way }
            - { pkg: terrantula/drift, desc: imports point one way }
            - { pkg: terrantula/command, desc: imports point one way }
        state:
          files: ["**/state/**", "!$test"]
          deny:
            - { pkg: terrantula/config$, desc: the catalog reads no blueprint files }
            - { pkg: terrantula/planner, desc: imports point one way }
            - { pkg: terrantula/drift, desc: imports point one way }
            - { pkg: terrantula/command, desc: imports point one way }
        planner:
          files: ["**/planner/**", "!$test"]
          deny:
            - { pkg: terrantula/config$, desc: the planner reads no files }
            - { pkg: terrantula/drift, desc: imports point one way }
            - { pkg: terrantula/command, desc: imports point one way }
        drift:
          files: ["**/drift/**", "!$test"]
          deny: [{ pkg: terrantula/command, desc: imports point one way }]
        # Inside command: the commands -> server -> dashboard -> views, browse -> backend.
        backend:
          files: ["**/command/backend/*.go", "!$test"]
          deny: [{ pkg: terrantula/command, desc: "remote, browse, server and the rest build on backend" }]
        remote-and-browse:
          files: ["**/command/backend/remote/*.go", "**/command/backend/browse/*.go", "!$test"]
          deny:
            - { pkg: terrantula/command/backend/, desc: remote and browse do not import each other }
            - { pkg: terrantula/command/reconcile, desc: imports point one way }
            - { pkg: terrantula/command/server, desc: imports point one way }
            - { pkg: terrantula/command/views, desc: imports point one way }
        reconcile:
          files: ["**/command/reconcile/*.go", "!$test"]
          deny: [{ pkg: terrantula/command, desc: the scheduler is handed its scans }]
        server:
          files: ["**/command/server/**", "!$test"]
          deny: [{ pkg: terrantula/command/backend/remote, desc: a server works on its own store }]
        views:
          files: ["**/command/views/*.go", "!$test"]
          deny:
            - { pkg: terrantula/command/server, desc: the dashboard builds on views }
            - { pkg: terrantula/command/backend/remote, desc: views only format results }
            - { pkg: terrantula/command/reconcile, desc: views only format results }
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|os\.(Exit|Getenv|LookupEnv|Environ|Stdin|Stdout|Stderr))$
          msg: nothing below command prints, exits or reads the environment
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path: ^(main\.go|command/|fixtures/)|_test\.go$

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
