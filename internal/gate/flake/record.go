package flake

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

// A Flake is a failure of a gate that then passed on the same tree.
type Flake struct {
	Gate gate.Gate
	// Tests and Kind are as in a Failure.
	Tests []string
	Kind  string
	// InUse says that it found something in use beside other gates, and passed alone.
	InUse bool
}

// A Record is what has been seen of gates. The zero value is empty.
type Record struct {
	// Flaky are the marks of the flakes.
	Flaky   []string
	Tallies map[string]Tally
}

// Plus returns a record of both, which shares nothing with either.
func (r Record) Plus(other Record) Record {
	sum := Record{Flaky: slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Flaky, other.Flaky)))), Tallies: map[string]Tally{}}
	maps.Copy(sum.Tallies, r.Tallies)
	for family, t := range other.Tallies {
		sum.Tallies[family] = sum.Tallies[family].plus(t)
	}
	return sum
}

// Tally is how g has fared, for whichever unit.
func (r Record) Tally(g gate.Gate) Tally { return r.Tallies[family(g)] }

// family is a gate's command without the arguments that may come of placeholders.
func family(g gate.Gate) string {
	var names []string
	for _, variable := range g.Env {
		if name, value, _ := strings.Cut(variable, "="); name == "RALPH_UNIT" || name == "RALPH_FILE" {
			stem := strings.TrimSuffix(path.Base(value), path.Ext(value))
			names = append(names, value, stem, path.Dir(value))
		}
	}
	words := strings.Fields(g.Command)
	for i := 1; i < len(words); i++ {
		if strings.ContainsAny(words[i], "/.") || slices.Contains(names, strings.Trim(words[i], `'"`)) {
			words[i] = "_"
		}
	}
	return strings.Join(slices.Compact(words), " ")
}
