package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```")
	// A command follows "$ ", and goes on after a backslash.
	typedCommand = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	// Durations and commit ids differ from run to run, and so does the padding around them.
	variableText = regexp.MustCompile(`\b(?:\d+(?:\.\d+)?(?:ms|s|m|h))+\b|\b\d+:\d\d\b|\b[0-9a-f]{7,40}\b`)
	spaces       = regexp.MustCompile(` +`)
)

// An exchange is a command in a guide, with the output that the guide shows for it.
type exchange struct{ command, output string }

func exchangesOf(page string) []exchange {
	var all []exchange
	for _, block := range consoleBlock.FindAllStringSubmatch(page, -1) {
		outputs := typedCommand.Split(block[1], -1)
		for i, command := range typedCommand.FindAllStringSubmatch(block[1], -1) {
			all = append(all, exchange{command[1], outputs[i+1]})
		}
	}
	return all
}

// shows reports whether a guide's output is what was printed. "…" stands for any
// text within a line and, alone on a line, for any number of lines.
func shows(shown, printed string) bool {
	steady := func(line string) string {
		return spaces.ReplaceAllString(variableText.ReplaceAllString(strings.TrimSpace(line), "#"), " ")
	}
	var pattern, text strings.Builder
	for line := range strings.Lines(shown) {
		if line = steady(line); line == "…" {
			pattern.WriteString(`(?:.*\n)*`)
		} else if line != "" {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + `\n`)
		}
	}
	for line := range strings.Lines(printed) {
		if line = steady(line); line != "" {
			text.WriteString(line + "\n")
		}
	}
	return regexp.MustCompile(`^` + pattern.String() + `$`).MatchString(text.String())
}

func TestDocsOutputComparison(t *testing.T) {
	for _, c := range []struct {
		shown, printed string
		want           bool
	}{
		{"landed a  1m5s 1a2b3c4\n", "\nlanded a 0.2s 99ffee0\n", true},
		{"a\n…\nd\n", "a\nb\nc\nd\n", true},
		{"in …/runs\n", "in /tmp/x/runs\n", true},
		{"3 landed\n", "2 landed\n", false},
		{"a\n", "a\nb\n", false},
		{"b\n", "a\nb\n", false},
		{"", "a\n", false},
		{"a…c\n", "a\nc\n", false},
		{"b\n…\na\n", "a\nb\n", false},
		{"a.c\n", "abc\n", false},
	} {
		if got := shows(c.shown, c.printed); got != c.want {
			t.Errorf("shows(%q, %q) = %v", c.shown, c.printed, got)
		}
	}
}

// TestDocsGuides follows each page of docs/guides with the script of its name in testdata/guides.
// The README of testdata/script describes `type` and `save`.
func TestDocsGuides(t *testing.T) {
	for path, page := range readAll(t, "docs/guides/*.md") {
		left := exchangesOf(page)
		name := "testdata/" + strings.TrimSuffix(strings.TrimPrefix(path, "docs/"), ".md") + ".txtar"
		if typed := strings.Count(readAll(t, name)[name], "\ntype "); typed != len(left) {
			t.Fatalf("%s has %d commands, and %s types %d", path, len(left), name, typed)
		}
		params := scriptParams(t, "guides")
		params.Dir, params.Files = "", []string{"../../" + name}
		params.Cmds["type"] = func(ts *testscript.TestScript, _ bool, args []string) {
			next := left[0]
			left = left[1:]
			if !strings.Contains(next.command, args[1]) {
				ts.Fatalf("the next command of %s is %s", path, next.command)
			}
			exits(ts, false, []string{args[0], "sh", "-c", "exec 2>&1\n" + next.command})
			if !shows(next.output, ts.ReadFile("stdout")) {
				ts.Fatalf("%s shows other output:\n%s", path, next.output)
			}
		}
		params.Cmds["save"] = func(ts *testscript.TestScript, _ bool, args []string) {
			_, rest, found := strings.Cut(page, "\n```"+args[0]+"\n")
			content, _, _ := strings.Cut(rest, "\n```\n")
			if !found {
				ts.Fatalf("%s has no %s block", path, args[0])
			}
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(content+"\n"), 0o644))
		}
		testscript.Run(t, params)
	}
}
