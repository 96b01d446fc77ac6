version: "2"

run:
  build-tags: [slow, browser, agents, fleet, packages, workloads]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    depguard:
      rules:
        cmd:
          files: ["$all"]
          deny:
            - pkg: github.com/ralph-fanout/ralph-fanout/cmd
              desc: cmd only wires packages together; move what is shared into one of them
        # The layers of docs/contributing/architecture.md, from the top. A package that none names is at the bottom.
        # Each rule keeps a layer from all but itself and those above it.
        commands:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/{cmd,internal/dev}/**"
            - "!${base-path}/internal/{manage,ship,ship/shard,setup/doctor,setup/recipe,tasks/author,ui/term,ui/web}/*.go"
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/manage, desc: &commands only cmd uses it}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/ship$, desc: *commands}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/setup/doctor, desc: *commands}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/setup/recipe, desc: *commands}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/tasks/author, desc: *commands}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/ui/term, desc: *commands}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/ui/web, desc: *commands}
        loop:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/{cmd,internal/dev}/**"
            - "!${base-path}/internal/{manage,ship,ship/shard,setup/doctor,setup/recipe,tasks/author,ui/term,ui/web,run,run/checkout}/*.go"
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/run, desc: nothing below the loop knows of it}
        setup:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/{cmd,internal/dev}/**"
            - "!${base-path}/internal/{manage,ship,ship/shard,setup/doctor,setup/recipe,tasks/author,ui/term,ui/web,run,run/checkout,setup,source}/*.go"
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/setup$, desc: &setup policy knows nothing of settings and sources}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/source, desc: *setup}
        policy:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/{cmd,internal/dev}/**"
            - "!${base-path}/internal/{manage,ship,ship/shard,setup/doctor,setup/recipe,tasks/author,ui/term,ui/web,run,run/checkout,setup,source,agent/prompt,fleet,sched,state,ui/view}/*.go"
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/agent/prompt, desc: &policy attempts and landings know nothing of the run}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/fleet, desc: *policy}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/sched, desc: *policy}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/state, desc: *policy}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/ui/view, desc: *policy}
        engines:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/{cmd,internal/dev}/**"
            - "!${base-path}/internal/{manage,ship,ship/shard,setup/doctor,setup/recipe,tasks/author,ui/term,ui/web,run,run/checkout,setup,source,agent/prompt,fleet,sched,state,ui/view}/*.go"
            - "!${base-path}/{merge,planner,worker}/*.go"
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/merge, desc: &engines this package is below it}
            - {pkg: github.com/ralph-fanout/ralph-fanout/planner, desc: *engines}
            - {pkg: github.com/ralph-fanout/ralph-fanout/worker, desc: *engines}
        agents:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/{cmd,internal/dev}/**"
            - "!${base-path}/internal/{manage,ship,ship/shard,setup/doctor,setup/recipe,tasks/author,ui/term,ui/web,run,run/checkout,setup,source,agent/prompt,fleet,sched,state,ui/view,agent,agent/check}/*.go"
            - "!${base-path}/{merge,planner,worker,worktree}/*.go"
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/agent$, desc: &agents this package is below it}
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/agent/check, desc: *agents}
            - {pkg: github.com/ralph-fanout/ralph-fanout/worktree, desc: *agents}
        dev:
          files: ["$all", "!$test", "!${base-path}/internal/dev/**"]
          deny:
            - {pkg: github.com/ralph-fanout/ralph-fanout/internal/dev, desc: nothing ships from there}
        worker:
          files: ["${base-path}/worker/**", "!$test"]
          deny:
            - pkg: github.com/ralph-fanout/ralph-fanout/merge
              desc: worker and merge meet only in the run loop
        merge:
          files: ["${base-path}/merge/**"]
          deny:
            - pkg: github.com/ralph-fanout/ralph-fanout/worker
              desc: merge is handed its verification
        processes:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/internal/proc/**"
            - "!${base-path}/internal/dev/*test/**"
          deny:
            - pkg: os/exec
              desc: internal/proc is the only starter of processes
        sched:
          files: ["${base-path}/internal/sched/**", "!$test"]
          list-mode: strict
          # The scheduler is pure, so it may import only what computes.
          allow:
            - cmp$
            - container/
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - path$
            - slices$
            - sort$
            - strconv$
            - strings$
            - time$
            - github.com/bmatcuk/doublestar/v4$
            - github.com/ralph-fanout/ralph-fanout/internal/gate/bisect$
            - github.com/ralph-fanout/ralph-fanout/internal/gate/finding$
            - github.com/ralph-fanout/ralph-fanout/internal/state$
            - github.com/ralph-fanout/ralph-fanout/internal/text$
            - github.com/ralph-fanout/ralph-fanout/planner$
            - github.com/ralph-fanout/ralph-fanout/worker$ # for its types
    exhaustive:
      # A default does not stand in for a case. These types only classify text.
      ignore-enum-types: 'sh/v3/syntax\.|placeholder\.quoting$|planner\.cause$'
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - {path: _test\.go, linters: [exhaustive]}
    presets:
      - comments
      - std-error-handling

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
