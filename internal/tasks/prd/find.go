package prd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// Where task lists are usually kept, as globs.
var (
	prdPlaces = []string{
		"prd.json", "scripts/ralph/prd.json", "tasks/prd.json", "ralph/prd.json", ".ralph/prd.json", "plans/prd.json",
	}
	otherPlaces = []string{
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".agents/tasks/*.json", ".agents/tasks/*.md",
		"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md",
		".ralph/fix_plan.md", ".ralph/@fix_plan.md", "@fix_plan.md", "fix_plan.md", "PRD.md", "TASKS.md", "tasks.md",
	}
	foreignPlaces = []string{".beads/issues.jsonl", "prd.yaml", "prd.yml", "tasks.yaml", "tasks.yml"}
)

// Find returns the absolute path of the only prd.json in the usual places under root, or with none, of
// the only other task list. Where root has none, it looks under its folder dir and then under the folders
// above that. Several give a *Choice of paths from dir.
func Find(root, dir string) (string, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	here, folders := filepath.Join(root, dir), []string{root}
	for dir = filepath.Clean(dir); dir != "."; dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(root, dir))
	}
	for _, search := range []struct {
		places []string
		keep   func([]string) []string
	}{{prdPlaces, slices.Clone[[]string]}, {otherPlaces, taskLists}} {
		for _, folder := range folders {
			found, err := filesIn(folder, search.places)
			if err != nil {
				return "", err
			}
			if found = search.keep(found); len(found) == 1 {
				return found[0], nil
			} else if len(found) > 1 {
				return "", chooseFile(here, found)
			}
		}
	}
	unread := ""
	if found, _ := filesIn(root, foreignPlaces); len(found) > 0 { // it is only for the message
		unread = fmt.Sprintf("; %s is in a format that ralph-fanout does not read", strings.TrimPrefix(found[0], root+"/"))
	}
	return "", fmt.Errorf("no PRD found (looked for %s, and in .agents/tasks/ and the places of Task Master, spec-kit, Kiro, OpenSpec and fix_plan.md)%s; "+
		"name one with `ralph-fanout run PATH`, or draft one with `ralph-fanout prd new \"what you want\"`", strings.Join(prdPlaces, ", "), unread)
}

// filesIn returns the files under folder that places match, each once.
func filesIn(folder string, places []string) (found []string, err error) {
	var seen []fs.FileInfo
	for _, place := range places {
		names := []string{place}
		if strings.Contains(place, "*") {
			names, _ = fs.Glob(os.DirFS(folder), place) // the globs are valid
		}
		for _, name := range names {
			path := filepath.Join(folder, name)
			info, err := os.Stat(path)
			if errors.Is(err, fs.ErrPermission) {
				return nil, fmt.Errorf("%w; fix its permissions, or name the PRD: ralph-fanout run PATH", err)
			}
			// A link to a PRD is not a second one.
			if err == nil && !info.IsDir() && !slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
				found, seen = append(found, path), append(seen, info)
			}
		}
	}
	return found, nil
}

// taskLists leaves out Markdown without tasks, and finished lists unless all are: spec tools keep
// one for each past feature. A broken list stays, so that no other is run in its place.
func taskLists(paths []string) []string {
	var open, finished []string
	for _, path := range paths {
		data, err := Load(path)
		if err == nil && filepath.Ext(path) == ".md" && !isChecklist([]byte(text.Decode(data))) {
			continue
		}
		if p, err := Parse(data); err == nil && len(p.OtherTags) == 0 && !slices.ContainsFunc(p.Stories, Story.Open) {
			finished = append(finished, path)
		} else {
			open = append(open, path)
		}
	}
	if len(open) > 0 {
		return open
	}
	return finished
}

func chooseFile(here string, paths []string) *Choice {
	c := &Choice{Question: "Which task list?"}
	for _, path := range paths {
		name, _ := filepath.Rel(here, path) // both are absolute
		c.Options = append(c.Options, name)
	}
	c.message = fmt.Sprintf("found several PRDs (%s); name the one you mean, as in `ralph-fanout run %s`", text.List(c.Options), text.Clean(placeholder.Quote(c.Options[0])))
	return c
}
