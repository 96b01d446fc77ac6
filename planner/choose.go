package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// choose returns the regular files that the patterns select and the exclusions
// leave, by path.
func (o GlobOptions) choose(t *tree) (files []git.Entry, warnings []string, err error) {
	o.Files = o.trimFiles(t.has)
	includeArgs, excludeArgs := o.arguments(t.has)
	if len(includeArgs) == 0 {
		if len(o.Files) > 0 {
			return nil, nil, errors.New("the list in --files-from is empty; give one path per line")
		}
		return nil, nil, errors.New("no files to migrate were named; give a pattern such as 'src/**/*.ts' ('**' is every file), or a list with --files-from")
	}
	include, err := t.compileAll(includeArgs)
	if err != nil {
		return nil, nil, err
	}
	exclude, err := t.compileAll(excludeArgs)
	if err != nil {
		return nil, nil, err
	}

	matched := map[string]bool{}
	var misses []pattern
	for _, p := range include {
		found := t.matching(p)
		if !slices.ContainsFunc(found, isRegular) {
			misses = append(misses, p)
			continue
		}
		for _, entry := range found {
			matched[entry.Path] = true
		}
	}
	warnings = t.explain(misses)
	if len(matched) == 0 && !o.AllowEmpty {
		return nil, nil, errors.New(strings.Join(warnings, "\n"))
	}

	excluded, idle := t.excluded(exclude, matched)
	anyDepth := func(p pattern) bool { return strings.HasPrefix(p.typed, "**/") }
	idle = slices.DeleteFunc(idle, func(p pattern) bool { return o.Precautions && anyDepth(p) && slices.Contains(o.Exclude, p.typed) })
	if len(idle) > 0 {
		remedy := "check the spelling"
		if slices.ContainsFunc(idle, func(p pattern) bool { return !anyDepth(p) }) {
			remedy = "exclusions start at the current folder, so begin with **/ to match at any depth"
		}
		warnings = append(warnings, fmt.Sprintf("excluding %s leaves out no file; %s", list(idle), remedy))
	}
	if o.Only != nil {
		kept := map[string]bool{}
		for _, path := range o.Only {
			kept[path] = matched[path]
		}
		matched = kept
	}
	var irregular []string
	for _, entry := range t.entries {
		switch {
		case !matched[entry.Path] || excluded[entry.Path]:
		case isRegular(entry):
			files = append(files, entry)
		default:
			irregular = append(irregular, entry.Path)
		}
	}
	if len(files) == 0 && o.Only == nil && !o.AllowEmpty {
		return nil, nil, fmt.Errorf("no file is left after excluding %s; narrow the exclusions", list(exclude))
	}
	if len(irregular) > 0 {
		warnings = append(warnings, fmt.Sprintf("left out %s: symbolic links and submodules are not files to migrate", text.List(irregular)))
	}
	return files, warnings, nil
}

// excluded returns the matched paths that patterns leave out, and the patterns
// that leave out none.
func (t *tree) excluded(patterns []pattern, matched map[string]bool) (paths map[string]bool, idle []pattern) {
	paths = map[string]bool{}
	for _, p := range patterns {
		used := false
		for _, entry := range slices.Concat(t.matching(p), t.within(p)) {
			if matched[entry.Path] {
				paths[entry.Path], used = true, true
			}
		}
		if !used {
			idle = append(idle, p)
		}
	}
	return paths, idle
}
