package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// noValue is how kong says that the line ends with a flag that takes a value.
var noValue = regexp.MustCompile(`^(--[\w-]+): (?:expected \w+ value but got "EOL" \(<EOL>\)|missing value, expecting .*)$`)

// parse reads the command line. Its errors suggest what was meant, and name the help to read.
func parse(args []string) (*kong.Context, error) {
	args, all := cutHelpAll(args)
	parsed, err := newParser(kong.Help(helpPrinter(all))).Parse(args)
	if failed, ok := errors.AsType[*kong.ParseError](err); ok {
		parsed = failed.Context
	}
	if parsed == nil {
		return nil, err
	}
	// kong suggests commands and flags, but not values.
	if err = cmp.Or(misspeltValue(parsed), err); err == nil {
		return parsed, nil
	}
	command := cmp.Or(parsed.Selected(), parsed.Model.Node)
	if command.Leaf() {
		return nil, fmt.Errorf("%s\n`%s --help` shows its flags and examples", noValue.ReplaceAllString(err.Error(), "$1 needs a value"), command.FullPath())
	}
	problem := strings.Replace(err.Error(), "unexpected argument", "unknown command", 1)
	return nil, fmt.Errorf("%s\n`%s --help` lists the commands", problem, command.FullPath())
}

// misspeltValue reports a value that is close to one of its choices. Other bad
// values are left to the validation that lists them all.
func misspeltValue(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		v := step.Positional
		if step.Flag != nil {
			v = step.Flag.Value
		}
		if v == nil || !parsed.Value(step).IsValid() {
			continue
		}
		given, _ := parsed.Value(step).Interface().(string)
		if known := choices(v); given != "" && !slices.Contains(known, given) {
			if hint := text.Suggest(given, known); hint != "" {
				return fmt.Errorf("%s must be %s, not %q%s", v.ShortSummary(), strings.Join(known, " or "), given, hint)
			}
		}
	}
	return nil
}

// choices are the only values that a flag or argument takes, if it has such a list.
func choices(v *kong.Value) []string {
	return strings.FieldsFunc(cmp.Or(v.Enum, v.Tag.Get("oneof")), func(r rune) bool { return r == ',' })
}
