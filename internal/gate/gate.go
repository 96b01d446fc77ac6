// Package gate says what a gate is, runs gates, and keeps their verdicts. An
// attempt, a verification and the agent's check script all run theirs through it.
package gate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A Gate is a shell command, its placeholders filled in, that must exit 0.
type Gate struct {
	Command string
	// Env names the unit that the command is run for.
	Env []string
	// Merge is set for one that runs only on merged results.
	Merge bool
	// Label says what the command is, such as "formatter", if it is not simply a gate.
	Label string
	// Ratchet is set for one that need not exit 0, and is judged by a Comparison.
	Ratchet bool
	// BaseCommand is set for a ratchet with placeholders, and has the unit's files as the base names them.
	BaseCommand string
}

// Name is what messages call the gate. It is one line, with secrets masked.
func (g Gate) Name() string {
	kind := "gate"
	if g.Ratchet {
		kind = "ratchet"
	}
	return secret.Mask(cmp.Or(g.Label, kind)) + " `" + text.Head(text.Line(secret.Mask(g.Command)), 300) + "`"
}

// An ID is the same for gates that do the same. It may hold paths of this machine,
// so only its Command is shown or written to the journal.
type ID string

// separator is in no command and no variable.
const separator = "\x00"

// ID identifies the gate as it is run for its unit.
func (g Gate) ID() ID {
	parts := append([]string{g.Command}, g.Env...)
	if g.Label != "" {
		parts = append(parts, g.Label)
	}
	if g.Ratchet {
		parts = append(parts, "ratchet")
	}
	return ID(strings.Join(parts, separator))
}

// SharedID identifies a gate that gives the same verdict for every unit. But for a ratchet, it is the command alone.
func (g Gate) SharedID() ID { return Gate{Command: g.Command, Ratchet: g.Ratchet}.ID() }

// BatchID is the same for the gates of several units that need to run only once. perUnit says that g reads its unit's variables.
func (g Gate) BatchID(perUnit bool) ID {
	if perUnit {
		return g.ID()
	}
	return g.SharedID()
}

// Command returns the gate's command.
func (id ID) Command() string {
	command, _, _ := strings.Cut(string(id), separator)
	return command
}

// IsRatchet reports whether the gate is one.
func (id ID) IsRatchet() bool { return strings.HasSuffix(string(id), separator+"ratchet") }

// Distinct returns gates without those that repeat an earlier one.
func Distinct(gates []Gate) []Gate {
	seen := map[ID]bool{}
	return slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool {
		repeats := seen[g.ID()]
		seen[g.ID()] = true
		return repeats
	})
}

// A Unit is whom a gate is run for.
type Unit struct {
	ID         string
	Files      []string
	Attempt    int
	PromptFile string
}

// Env returns the variables that name the unit.
func (u Unit) Env() []string {
	file := ""
	if len(u.Files) > 0 {
		file = u.Files[0]
	}
	return []string{"RALPH_UNIT=" + u.ID, "RALPH_FILE=" + file, "RALPH_ATTEMPT=" + strconv.Itoa(u.Attempt), "RALPH_PROMPT_FILE=" + u.PromptFile}
}

// Gates fills in templates for the unit's files as changes have renamed them.
// exists reports whether the changed tree has a path.
func (u Unit) Gates(templates []string, changes []git.Change, exists func(path string) bool) ([]Gate, error) {
	u.Files = filename.Renamed(u.Files, changes)
	values := placeholder.Values{ID: u.ID, Files: u.Files, Pkg: placeholder.Pkg(exists)}
	gates := make([]Gate, len(templates))
	for i, template := range templates {
		command, err := placeholder.Command(template, values)
		if err != nil {
			return nil, err
		}
		gates[i] = Gate{Command: command, Env: u.Env()}
	}
	return gates, nil
}
