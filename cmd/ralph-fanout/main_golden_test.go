package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/doctor"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

var update = flag.Bool("update", false, "add what is new to testdata/golden, and regenerate the tables of docs/reference/commands.md")

const updateCommand = "go test ./cmd/ralph-fanout -run Golden -update"

// keepPromises compares facts with a golden file's lines. -update adds lines, and never drops one.
func keepPromises(t *testing.T, name string, facts []string) {
	t.Helper()
	path := filepath.Join("..", "..", "testdata", "golden", name)
	content, err := os.ReadFile(path)
	if err != nil && (!*update || !errors.Is(err, fs.ErrNotExist)) {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	for _, promise := range promised {
		if !slices.Contains(facts, promise) {
			t.Errorf("%q is promised to users in testdata/golden/%s, and is gone or has changed. Put it back; a new name can go beside it.", promise, name)
		}
	}
	added := slices.DeleteFunc(facts, func(fact string) bool { return slices.Contains(promised, fact) })
	switch {
	case len(added) == 0 || t.Failed():
	case *update:
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, added...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("these are new; to promise them, run `%s`:\n%s", updateCommand, strings.Join(added, "\n"))
	}
}

func TestGoldenCommandLine(t *testing.T) {
	root := newParser().Model.Node
	var facts []string
	for _, command := range append(root.Leaves(true), root) {
		name := command.FullPath()
		add := func(term string, v *kong.Value) {
			facts = append(facts, name+" "+term)
			for _, choice := range choices(v) {
				facts = append(facts, name+" "+term+" = "+choice)
			}
			if v.IsCumulative() {
				facts = append(facts, name+" "+term+" repeats")
			}
			if v.Flag == nil && !v.Required {
				facts = append(facts, name+" "+term+" is optional")
			}
		}
		facts = append(facts, name)
		for _, arg := range command.Positional {
			add(fmt.Sprint("argument ", arg.Position+1), arg)
		}
		for _, f := range command.Flags {
			for _, term := range spellings(f) {
				if !f.IsBool() {
					term += " VALUE"
				}
				if !f.Hidden {
					add(term, f.Value)
				}
			}
		}
	}
	keepPromises(t, "commands.txt", facts)
}

// TestGoldenSettings gives each key and variable to the code that reads them.
func TestGoldenSettings(t *testing.T) {
	var facts []string
	dir := t.TempDir()
	for _, command := range newParser().Model.Leaves(true) {
		for _, f := range command.Flags {
			for _, variable := range f.Envs {
				facts = append(facts, "variable "+variable+" of "+command.Path())
			}
			for _, name := range append([]string{f.Name}, f.Aliases...) {
				for _, key := range []string{name, strings.ReplaceAll(name, "-", "_")} {
					if slices.Contains(facts, "key "+key) {
						continue
					}
					if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(key+" = 1\n"), 0o644); err != nil {
						t.Fatal(err)
					}
					if _, err := config.FromFile(dir); err == nil {
						facts = append(facts, "key "+key)
					}
				}
			}
		}
	}
	for _, key := range config.Keys() {
		variable := "RALPH_FANOUT_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		t.Setenv(variable, "1")
		if config.FromEnv().Values[key] != nil {
			facts = append(facts, "variable "+variable)
		}
	}
	keepPromises(t, "settings.txt", append(facts, "file "+config.FileName))
}

// TestGoldenRuns takes the exit codes, and the variables that users' commands get, from real runs.
func TestGoldenRuns(t *testing.T) {
	t.Parallel()
	out := newPlayground(t, "a.txt", "b.txt").sh(t, `
		try() {
			what=$1; shift
			ralph-fanout migrate --branch "$what" --attempts 1 --no-baseline "$@" > /dev/null 2>&1
			echo "exit $? $what"
		}
		names() { echo "env | grep -o '^RALPH_[A-Z_]*' | sed 's/^/$1 gets /' >> \"\$HOME/names\""; }
		try done a.txt --agent-cmd "$(names agent); echo new > a.txt" --gate "$(names gate)" --on-success "$(names hook)"
		try failed a.txt --agent-cmd false --no-gates
		try usage absent.txt --agent-cmd false --no-gates
		try paused '*.txt' --agent-cmd false --no-gates --canary 1
		for signal in INT TERM; do
			sh -c 'exec ralph-fanout migrate a.txt --branch $0 --no-gates --agent-cmd "kill -$0 $$; sleep 60"' $signal > /dev/null 2>&1
			echo "exit $? SIG$signal"
		done
		ralph-fanout doctor --json 2> /dev/null | grep -o -e '"problems":' -e '"checks":' | sed 's/^/doctor prints /'
		grep -v RALPH_FANOUT_INTERNAL "$HOME/names"`)
	keepPromises(t, "runs.txt", strings.Split(strings.TrimSpace(out), "\n"))
}

func TestGoldenJSON(t *testing.T) {
	var facts []string
	for path, kind := range publicFields() {
		facts = append(facts, path+": "+kind)
	}
	keepPromises(t, "json.txt", append(facts, publicStates(t)...))
}

// publicFields gives the JSON type of every path in the public output.
func publicFields() map[string]string {
	fields := map[string]string{}
	addShape(fields, "status", reflect.TypeFor[view.Status](), "")
	addShape(fields, "stream", reflect.TypeFor[view.Line](), "")
	addShape(fields, "check", reflect.TypeFor[manage.Checked](), "")
	addShape(fields, "doctor.checks[]", reflect.TypeFor[doctor.Finding](), "")
	return fields
}

func addShape(fields map[string]string, path string, typ reflect.Type, note string) {
	switch kind := typ.Kind(); {
	case typ == reflect.TypeFor[time.Time]():
		fields[path] = "time" + note
	case kind == reflect.Pointer && note == "":
		addShape(fields, path, typ.Elem(), " or null")
	case kind == reflect.Pointer:
		addShape(fields, path, typ.Elem(), note)
	case kind == reflect.Slice:
		fields[path] = "array" + note
		addShape(fields, path+"[]", typ.Elem(), "")
	case kind == reflect.Map:
		fields[path] = "object" + note
		addShape(fields, path+".*", typ.Elem(), "")
	case kind == reflect.Struct:
		fields[path] = "object" + note
		for _, f := range reflect.VisibleFields(typ) {
			name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
			if !f.IsExported() || name == "-" || f.Anonymous && name == "" {
				continue
			}
			if name == "" {
				name = f.Name
			}
			note := ""
			if strings.Contains(options, "omit") {
				note = " or absent"
			}
			addShape(fields, path+"."+name, f.Type, note)
		}
	case kind == reflect.String || kind == reflect.Bool:
		fields[path] = kind.String() + note
	default:
		fields[path] = "number" + note
	}
}

// publicStates reads the constants from the source, since reflection cannot list them.
func publicStates(t *testing.T) []string {
	t.Helper()
	constant := regexp.MustCompile(`(?m)^\s+\w+\s+(RunState|UnitState|PauseReason|Outcome)\s+= (".+?")`)
	states := map[string]bool{}
	for _, folder := range []string{"internal/state", "worker"} {
		for _, path := range must(fs.Glob(os.DirFS("../.."), folder+"/*.go")) {
			for _, found := range constant.FindAllStringSubmatch(projectFile(t, path), -1) {
				states[found[1]+" "+found[2]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(states))
}
