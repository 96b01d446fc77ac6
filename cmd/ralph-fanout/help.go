package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

const helpWidth = 80

// A section is a titled list of terms and their meanings.
type section struct {
	title string
	rows  []row
}

type row struct{ term, meaning string }

// manyFlags is more than a command's help lists without --all.
const manyFlags = 30

func helpPrinter(all bool) kong.HelpPrinter {
	return func(_ kong.HelpOptions, parsed *kong.Context) error {
		_, err := io.WriteString(parsed.Stdout, help(cmp.Or(parsed.Selected(), parsed.Model.Node), all))
		return err
	}
}

// cutHelpAll takes out an --all that stands beside --help, since few commands have that flag.
func cutHelpAll(args []string) (rest []string, all bool) {
	flags := args
	if end := slices.Index(args, "--"); end >= 0 {
		flags = args[:end]
	}
	at := slices.Index(flags, "--all")
	if at < 0 || !slices.Contains(flags, "--help") && !slices.Contains(flags, "-h") {
		return args, false
	}
	return slices.Concat(args[:at], args[at+1:]), true
}

func help(command *kong.Node, all bool) string {
	parts := []string{"Usage: " + usage(command), view.Wrap(command.Help, helpWidth, "")}
	if shown := examples[command.Path()]; len(shown) > 0 {
		parts = append(parts, "Examples:\n"+text.Indent(strings.Join(shown, "\n"), "  "))
	}
	sections := commandSections(command)
	if len(command.Positional) > 0 {
		arguments := section{title: "Arguments"}
		for _, arg := range command.Positional {
			arguments.rows = append(arguments.rows, row{strings.ToUpper(arg.Name), meaning(arg)})
		}
		sections = append(sections, arguments)
	}
	flags := flagSections(command.Flags)
	if !all && len(command.Flags) > manyFlags {
		flags = []section{flags[0], groupNames(command, flags[1:])}
	}
	sections = append(sections, flags...)
	for _, s := range flagSections(inherited(command)) {
		sections = append(sections, section{"Global flags", s.rows})
	}
	column := 0
	for _, s := range sections {
		for _, r := range s.rows {
			column = max(column, len(r.term)+4)
		}
	}
	for _, s := range sections {
		parts = append(parts, s.format(column))
	}
	if !command.Leaf() {
		parts = append(parts, fmt.Sprintf("`%s COMMAND --help` shows a command's flags and examples.", command.FullPath()))
	} else if slices.ContainsFunc(command.Flags, func(f *kong.Flag) bool { return f.Name == "canary" }) {
		parts = append(parts, view.Wrap("Settings can also be keys in "+config.FileName+" (jobs = 8) or variables (RALPH_FANOUT_JOBS=8). "+
			"Prompts and commands take the placeholders {file}, {files}, {dir}, {stem}, {pkg} and {id}.", helpWidth, ""))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func (s section) format(column int) string {
	out := s.title + ":"
	for _, r := range s.rows {
		wrapped := text.Indent(view.Wrap(r.meaning, helpWidth-column, ""), strings.Repeat(" ", column))
		out += "\n  " + r.term + wrapped[len(r.term)+2:]
	}
	return out
}

// groupNames gives each group of flags one row, with the first of its flags.
func groupNames(command *kong.Node, groups []section) section {
	const named = 2
	s := section{title: fmt.Sprintf("More flags, which `%s --help --all` explains", command.FullPath())}
	for _, group := range groups {
		var names []string
		for _, f := range command.Flags {
			if !f.Hidden && f.Group != nil && f.Group.Title == group.title {
				names = append(names, "--"+f.Name)
			}
		}
		meaning := strings.Join(names, ", ")
		if len(names) > named+1 {
			meaning = fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
		}
		s.rows = append(s.rows, row{group.title, meaning})
	}
	return s
}

func usage(command *kong.Node) string {
	line := command.FullPath()
	if !command.Leaf() {
		return line + " COMMAND [FLAGS]"
	}
	for _, arg := range command.Positional {
		name := strings.ToUpper(arg.Name)
		if arg.IsCumulative() {
			name += "..."
		}
		if !arg.Required {
			name = "[" + name + "]"
		}
		line += " " + name
	}
	if len(command.Flags) > 0 {
		line += " [FLAGS]"
	}
	return line
}

// commandSections lists the commands under parent, in their groups.
func commandSections(parent *kong.Node) []section {
	var sections []section
	commands := parent.Leaves(true)
	for _, group := range commandGroups {
		s := section{title: group.title}
		for _, path := range group.commands {
			if i := slices.IndexFunc(commands, func(c *kong.Node) bool { return c.Path() == path }); i >= 0 {
				s.rows = append(s.rows, row{path, commands[i].Help})
			}
		}
		if len(s.rows) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

// flagSections puts the flags without a group first, as the common ones.
func flagSections(flags []*kong.Flag) []section {
	sections := []section{{title: "Flags"}}
	for _, f := range flags {
		if f.Hidden {
			continue
		}
		i := 0
		if f.Group != nil {
			if i = slices.IndexFunc(sections, func(s section) bool { return s.title == f.Group.Title }); i < 0 {
				i, sections = len(sections), append(sections, section{title: f.Group.Title})
			}
		}
		sections[i].rows = append(sections[i].rows, row{flagTerm(f), meaning(f.Value)})
	}
	if len(sections) > 1 {
		sections[0].title = "Common flags"
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.rows) == 0 })
}

func flagTerm(f *kong.Flag) string {
	term := "--" + f.Name
	if f.Short != 0 {
		term = fmt.Sprintf("-%c, %s", f.Short, term)
	}
	if !f.IsBool() {
		term += " " + cmp.Or(f.PlaceHolder, "VALUE")
	}
	return term
}

// meaning is the help tag, with the default unless that words it itself.
func meaning(v *kong.Value) string {
	s := v.Help
	if v.Default != "" && !strings.Contains(s, "default") {
		s = fmt.Sprintf("%s (default: %s).", strings.TrimSuffix(s, "."), v.Default)
	}
	if v.Flag != nil && len(v.Flag.Aliases) > 0 {
		s += " Also --" + strings.Join(v.Flag.Aliases, ", --") + "."
	}
	return s
}
