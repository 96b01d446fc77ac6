package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// related lists the files around u's, by the imports at the run's base and under their names at tip.
func (h *host) related(ctx context.Context, s *setup.Setup, u *state.Unit, tip string) (prompt.Related, error) {
	graph, err := s.Source.Imports(ctx, s.Plan, h.run.Base)
	if graph == nil || err != nil {
		return prompt.Related{}, err
	}
	var imported, importers, tests []string
	for _, file := range u.Files {
		imported, importers, tests = append(imported, graph.Imports(file)...), append(importers, graph.Importers(file)...), append(tests, graph.Tests(file)...)
	}
	var users []string
	for _, file := range importers {
		if filename.IsTest(file) {
			tests = append(tests, file)
		} else {
			users = append(users, file)
		}
	}
	list := func(files []string, most int) prompt.Neighbours { return h.neighbours(ctx, u, tip, files, most) }
	return prompt.Related{Imports: list(imported, 20), Importers: list(users, 10), Tests: list(tests, 5)}, nil
}

// neighbours keeps at most so many of files, those of the run first, and none of u's own.
func (h *host) neighbours(ctx context.Context, u *state.Unit, tip string, files []string, most int) (list prompt.Neighbours) {
	var planned, others []prompt.Neighbour
	seen := map[string]bool{}
	for _, file := range files {
		switch n := (prompt.Neighbour{Path: file, Unit: h.run.UnitOf(file)}); {
		case seen[file] || n.Unit == u:
		case n.Unit != nil:
			planned = append(planned, n)
		default:
			others = append(others, n)
		}
		seen[file] = true
	}
	for _, n := range slices.Concat(planned, others) {
		if len(list.Files) == most {
			list.More++
		} else if n.Path = h.nameAt(ctx, tip, n); n.Path != "" {
			list.Files = append(list.Files, n)
		}
	}
	return list
}

// nameAt follows a file through its own unit's rename. It returns "" for one that it cannot find at tip.
func (h *host) nameAt(ctx context.Context, tip string, n prompt.Neighbour) string {
	repo := h.setup.Repo
	exists := repo.ExistsIn(ctx, tip)
	if exists(n.Path) {
		return n.Path
	}
	if n.Unit == nil || n.Unit.Landing == "" {
		return ""
	}
	changes, _ := repo.Changes(ctx, "", n.Unit.Landing) // without them the file is left out
	if name := filename.Renames(changes)[n.Path]; name != "" && exists(name) {
		return name
	}
	return ""
}
