package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/recipe"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCmd) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

// An offer is what can stand at the cursor. The shell narrows it to what has been typed.
type offer struct {
	paths bool // left to the shell
	words []row
	// flag is the "--name=" that the word at the cursor begins with, if any.
	flag string
}

// A position is where the words before the cursor have led.
type position struct {
	command   *kong.Node
	arguments int
	awaiting  *kong.Flag
	flagsOver bool // after "--"
	lost      bool // -C names no folder
	flags     config.Layer
}

// complete takes the unquoted words after the program's name, up to the cursor.
func complete(ctx context.Context, words []string) offer {
	p := position{command: newParser().Model.Node, flags: config.Layer{Origin: config.Flag}}
	for _, word := range words[:len(words)-1] {
		p.advance(word)
	}
	var o offer
	switch current := words[len(words)-1]; {
	case p.awaiting != nil:
		return p.values(ctx, p.awaiting.Value)
	case strings.HasPrefix(current, "-") && !p.flagsOver:
		if name, _, joined := strings.Cut(current, "="); joined {
			if f := p.flag(name); f != nil {
				o = p.values(ctx, f.Value)
				o.flag = name + "="
			}
			return o
		}
		if slices.Contains(words[:len(words)-1], "--help") {
			return offer{words: []row{{"--all", "Show every flag."}}}
		}
		for _, f := range slices.Concat(p.command.Flags, inherited(p.command)) {
			if !f.Hidden {
				o.words = append(o.words, row{"--" + f.Name, f.Help})
			}
		}
		if p.command.Parent != nil {
			o.words = append(o.words, row{"--help", helpFlagText})
		}
	case !p.command.Leaf():
		for _, c := range p.command.Children {
			if !c.Hidden {
				o.words = append(o.words, row{c.Name, c.Help})
			}
		}
	default:
		for i, arg := range p.command.Positional {
			if i == p.arguments || i < p.arguments && arg.IsCumulative() {
				return p.values(ctx, arg)
			}
		}
	}
	return o
}

func (p *position) advance(word string) {
	switch {
	case p.awaiting != nil:
		switch name := p.awaiting.Name; name {
		case "branch", "config":
			p.flags.Add(name, word)
		case "directory":
			p.lost = p.lost || os.Chdir(kong.ExpandPath(word)) != nil
		}
		p.awaiting = nil
	case word == "--" && !p.flagsOver:
		p.flagsOver = true
	case strings.HasPrefix(word, "-") && !p.flagsOver:
		name, value, joined := strings.Cut(word, "=")
		if f := p.flag(name); f != nil && !f.IsBool() {
			if p.awaiting = f; joined {
				p.advance(value)
			}
		}
	case p.command.Leaf():
		p.arguments++
	default:
		if i := slices.IndexFunc(p.command.Children, func(c *kong.Node) bool { return c.Name == word }); i >= 0 {
			p.command = p.command.Children[i]
		}
	}
}

func (p *position) flag(word string) *kong.Flag {
	for _, f := range slices.Concat(p.command.Flags, inherited(p.command)) {
		if slices.Contains(spellings(f), word) {
			return f
		}
	}
	return nil
}

func spellings(f *kong.Flag) []string {
	names := []string{"--" + f.Name}
	for _, alias := range f.Aliases {
		names = append(names, "--"+alias)
	}
	if f.Short != 0 {
		names = append(names, "-"+string(f.Short))
	}
	return names
}

// values goes by a flag's name and placeholder, so that a new flag completes as its like do.
func (p *position) values(ctx context.Context, v *kong.Value) offer {
	kind := strings.ToUpper(v.Name)
	if v.Flag != nil {
		kind = v.Flag.PlaceHolder
	}
	names := choices(v)
	switch {
	case p.lost && (v.Name == "unit" || v.Name == "cause" || v.Name == "branch"):
	case v.Name == "unit":
		return p.fromRun(ctx, p.units)
	case v.Name == "cause":
		return p.fromRun(ctx, causeRows)
	case v.Name == "branch":
		names = p.branches(ctx)
	case v.Name == "recipe":
		for _, r := range recipe.All {
			names = append(names, r.Name)
		}
	case v.Name == "agent" || strings.HasSuffix(v.Name, "-agent"):
		names = agent.Names()
	case slices.Contains([]string{"FILE", "DIR", "GLOB", "PATTERN", "PRD", "TASK", "TASK.md"}, kind):
		return offer{paths: true}
	}
	var o offer
	for _, name := range names {
		o.words = append(o.words, row{term: name})
	}
	return o
}

// fromRun has nothing to offer where there is no run: an error would garble the user's line.
func (p *position) fromRun(ctx context.Context, rows func(*state.Run) []row) offer {
	w, r, err := openRun(ctx, p.flags)
	if err != nil {
		return offer{}
	}
	defer w.Close()
	return offer{words: rows(r)}
}

func causeRows(r *state.Run) []row {
	var causes []row
	for _, c := range view.Causes(r) {
		causes = append(causes, row{c.Name, text.Line(text.Count(len(c.Units), "unit") + " " + c.Summary)})
	}
	return causes
}

func (p *position) units(r *state.Run) []row {
	var units []row
	for _, u := range r.Units {
		// Shells print what they are offered, control characters included.
		if text.Name(u.ID) == u.ID && (p.flagsOver || !strings.HasPrefix(u.ID, "-")) {
			units = append(units, row{u.ID, text.Line(string(u.State) + " " + u.Title)})
		}
	}
	return units
}

func (p *position) branches(ctx context.Context) []string {
	w, err := openWorkspace(ctx, p.flags)
	if err != nil {
		return nil
	}
	defer w.Close()
	runs, _ := w.store.List() // as in fromRun
	var branches []string
	for _, r := range runs {
		if text.Name(r.Branch) == r.Branch && !slices.Contains(branches, r.Branch) {
			branches = append(branches, r.Branch)
		}
	}
	return branches
}
