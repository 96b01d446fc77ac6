package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
)

const (
	referencePath = "docs/reference/commands.md"
	tablesBegin   = "<!-- Generated from the help by `" + updateCommand + "`. -->\n"
	tablesEnd     = "<!-- End of the generated part. -->\n"
)

func TestGoldenReference(t *testing.T) {
	reference := projectFile(t, referencePath)
	before, rest, _ := strings.Cut(reference, tablesBegin)
	_, after, found := strings.Cut(rest, tablesEnd)
	if !found {
		t.Fatalf("%s needs these two lines:\n%s%s", referencePath, tablesBegin, tablesEnd)
	}
	if want := before + tablesBegin + referenceTables() + "\n" + tablesEnd + after; *update {
		if err := os.WriteFile("../../"+referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if reference != want {
		t.Errorf("%s is behind the command line; run `%s`", referencePath, updateCommand)
	}

	written := before + after
	for path := range publicFields() {
		if strings.HasPrefix(path, "doctor.") || strings.HasPrefix(path, "check.") {
			continue // described with the command, in setup.md and following-main.md
		}
		name := path[strings.LastIndex(path, ".")+1:]
		if strings.Contains(path, ".") && !strings.ContainsAny(name, "[*") && !strings.Contains(written, "`"+name+"`") && !strings.Contains(written, `"`+name+`":`) {
			t.Errorf("%s does not describe the JSON field %s", referencePath, path)
		}
	}
	for _, state := range publicStates(t) {
		if kind, value, _ := strings.Cut(state, " "); !strings.Contains(written, strings.ReplaceAll(value, `"`, "`")) {
			t.Errorf("%s does not describe the %s %s", referencePath, kind, value)
		}
	}
	for _, promise := range regexp.MustCompile(`(?m)^exit (\d+)`).FindAllStringSubmatch(projectFile(t, "testdata/golden/runs.txt"), -1) {
		if !regexp.MustCompile(`(?m)^\| (\d+, )*` + promise[1] + `\b`).MatchString(written) {
			t.Errorf("%s does not describe %s", referencePath, promise[0])
		}
	}
}

// referenceTables lists the settings once, and every other flag under its command.
func referenceTables() string {
	root := newParser().Model.Node
	var out strings.Builder
	var ordered []*kong.Node
	out.WriteString("\n## Commands\n\n| Command | Does |\n|---|---|\n")
	for _, group := range commandSections(root) {
		for _, r := range group.rows {
			for _, command := range root.Leaves(true) {
				if command.Path() == r.term {
					ordered = append(ordered, command)
					out.WriteString(tableRow(row{strings.TrimSuffix(strings.TrimPrefix(usage(command), "ralph-fanout "), " [FLAGS]"), r.meaning}, ""))
				}
			}
		}
	}

	var settings []*kong.Flag
	takenBy := map[string][]string{}
	own := "\n## Other flags\n\n| Command | Flag | Meaning |\n|---|---|---|\n"
	for _, f := range inherited(ordered[slices.IndexFunc(ordered, readsSettings)]) {
		own += "| any " + tableRow(row{flagTerm(f), meaning(f.Value)}, "")
	}
	var drivers []string
	for _, command := range ordered {
		drives := slices.ContainsFunc(command.Flags, func(f *kong.Flag) bool { return f.Name == "canary" })
		if drives {
			drivers = append(drivers, "`"+command.Path()+"`")
		}
		for _, f := range command.Flags {
			// A flag of the command's own may share a setting's name, as retry's --limit does.
			if drives && f.Tag.Has("name") && slices.Contains(config.Keys(), f.Name) {
				if takenBy[flagTerm(f)] == nil {
					settings = append(settings, f)
				}
				takenBy[flagTerm(f)] = append(takenBy[flagTerm(f)], "`"+command.Path()+"`")
			} else if !f.Hidden {
				own += "| `" + command.Path() + "` " + tableRow(row{flagTerm(f), meaning(f.Value)}, "")
			}
		}
	}
	fmt.Fprintf(&out, "\n## All settings\n\nThese are the flags of %s.\n", strings.Join(drivers, ", "))
	for _, s := range flagSections(settings) {
		fmt.Fprintf(&out, "\n### %s\n\n| Flag | Meaning |\n|---|---|\n", s.title)
		for _, r := range s.rows {
			only := ""
			if len(takenBy[r.term]) < len(drivers) {
				only = " For " + strings.Join(takenBy[r.term], ", ") + "."
			}
			out.WriteString(tableRow(r, only))
		}
	}
	return out.String() + own
}

func tableRow(r row, more string) string {
	meaning := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(r.meaning)
	return fmt.Sprintf("| `%s` | %s%s |\n", strings.ReplaceAll(r.term, "|", `\|`), meaning, more)
}
