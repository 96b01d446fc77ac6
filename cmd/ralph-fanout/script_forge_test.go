package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockforge"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/forge"
)

// The mock forge has no limit to stay under.
func init() { forge.WriteGap = 0 }

// A scriptForge is the mock forge of one script, once it has started.
type scriptForge struct {
	*mockforge.Forge
	skip func(...any)
}

// forgeCommand is `forge`, which the scripts' README describes.
func forgeCommand(ts *testscript.TestScript, _ bool, args []string) {
	f := ts.Value("forge").(*scriptForge)
	switch verb, args := args[0], args[1:]; verb {
	case "start":
		f.start(ts, append(args, "gh")[0])
	case "squash", "merge", "close":
		for _, name := range args {
			ended := 0
			for _, r := range f.Requests() {
				if r.State == "open" && (name == "all" || name == r.Branch || name == strconv.Itoa(r.Number)) {
					ts.Check(f.End(verb, r.Branch))
					ended++
				}
			}
			if ended == 0 {
				ts.Fatalf("no open request is %s", name)
			}
		}
	case "list":
		fmt.Fprint(ts.Stdout(), "") // an empty list replaces the last output too
		for _, r := range f.Requests() {
			fmt.Fprintln(ts.Stdout(), r.Number, r.State, r.Branch, r.Base, r.Title+map[bool]string{true: " (draft)"}[r.Draft])
		}
	case "body":
		for _, r := range f.Requests() {
			if args[0] == r.Branch || args[0] == strconv.Itoa(r.Number) {
				fmt.Fprint(ts.Stdout(), r.Body)
			}
		}
	case "log":
		fmt.Fprintln(ts.Stdout(), strings.Join(f.Calls(), "\n"))
	case "limit":
		f.Refuse(mockforge.Refusal{Method: args[0], Status: 403, Header: map[string]string{"Retry-After": args[1]}, Message: "secondary rate limit"})
	default:
		ts.Fatalf("unknown: forge %s", verb)
	}
}

func (f *scriptForge) start(ts *testscript.TestScript, program string) {
	path, err := exec.LookPath(program)
	if err != nil {
		f.skip(err)
	}
	work := ts.Getenv("WORK")
	f.Forge, err = mockforge.Start(filepath.Join(work, "forge"))
	ts.Check(err)
	ts.Defer(f.Stop)
	ts.Check(f.Wrap(path, filepath.Join(work, "bin", program)))
	ts.Setenv("GIT_SSH_COMMAND", f.SSHCommand())
	ts.Setenv("GIT_SSH_VARIANT", "simple")
	ts.Check(ts.Exec("git", "remote", "add", "origin", mockforge.URL(program, mockforge.Project)))
	ts.Check(ts.Exec("git", "push", "--quiet", "--set-upstream", "origin", "main"))
}
