package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// GlobOptions says which files to migrate, and how to divide them into units.
// Relative patterns and paths start at Dir.
type GlobOptions struct {
	// Repo is the root of the repository.
	Repo string
	// Base is the commit whose files are matched. Empty means HEAD.
	Base string
	// Dir is the user's current folder, relative to Repo; empty at the root.
	Dir string
	// Patterns are globs. One that is an existing path is literal, and one that
	// starts with "!" excludes.
	Patterns []string
	// Exclude leaves out the files that match, and all in the folders that match.
	Exclude []string
	// Precautions says that Exclude is a standing list, so that a pattern which
	// begins with **/ may leave out nothing without a warning.
	Precautions bool
	// Grep keeps the files whose content matches. It is a Go regular expression
	// in which ^ and $ match at each line.
	Grep string
	// Files are lines of literal paths, taken in addition to Patterns. Spaces
	// around one count only if a file is named so.
	Files []string
	// Only, unless it is nil, keeps just these of the selected files. They are
	// from the root. If that leaves none, the plan is empty.
	Only []string
	// AllowEmpty makes selecting nothing an empty plan, and no error.
	AllowEmpty bool
	// GroupBy is empty, or "dir" for one unit per folder.
	GroupBy string
	// Batch is the most files in a unit. Zero means one, or a whole folder.
	Batch int
	// Limit keeps the first units of the plan. Zero means all.
	Limit int
}

// Glob plans a migration of the regular files at o.Base that o selects, in
// bytewise order of path. A unit's id is its file's path, "dir/" for a folder, or
// "first/path+N" for a batch with N more files. Selecting nothing is an error.
func Glob(ctx context.Context, o GlobOptions) (Plan, error) {
	if err := o.validate(); err != nil {
		return Plan{}, err
	}
	repo, err := git.Open(ctx, o.Repo)
	if err != nil {
		return Plan{}, err
	}
	defer repo.Close()
	entries, err := repo.Files(ctx, cmp.Or(o.Base, "HEAD"))
	if err != nil {
		return Plan{}, err
	}

	files, warnings, err := o.choose(newTree(repo.Root, entries))
	if err != nil {
		return Plan{}, err
	}
	if searched := len(files); o.Grep != "" && searched > 0 {
		if files, err = grep(ctx, repo, files, o.Grep); err != nil {
			return Plan{}, err
		}
		if len(files) == 0 && !o.AllowEmpty {
			return Plan{}, fmt.Errorf("no file matches --grep %s (searched %s as committed); check the expression, unless the migration is already done", quote(o.Grep), text.Count(searched, "file"))
		}
	}
	units := o.group(files)
	if o.Limit > 0 {
		units = units[:min(o.Limit, len(units))]
	}
	if len(units) > maxUnits {
		return Plan{}, fmt.Errorf("the plan has %d units and a run takes at most %d; narrow the pattern, or use --batch, --group-by dir or --limit", len(units), maxUnits)
	}

	changed, err := repo.Uncommitted(ctx)
	if err != nil {
		return Plan{}, err
	}
	if dirty := planned(units, changed); len(dirty) > 0 {
		warnings = append(warnings, fmt.Sprintf("uncommitted changes in %s: units start from the last commit; commit the changes first to include them", text.List(dirty)))
	}
	return Plan{Units: units, Warnings: warnings}, nil
}

func (o GlobOptions) validate() error {
	switch {
	case o.GroupBy != "" && o.GroupBy != "dir":
		return fmt.Errorf("cannot group by %q; use --group-by dir, or --batch N", o.GroupBy)
	case o.Batch < 0:
		return fmt.Errorf("--batch is %d; give the number of files per unit, 1 or more", o.Batch)
	case o.Limit < 0:
		return fmt.Errorf("--limit is %d; give the number of units to plan, 1 or more", o.Limit)
	case slices.Contains(o.Patterns, "") || slices.Contains(o.Patterns, "!") || slices.Contains(o.Exclude, ""):
		return errors.New("a pattern is empty; give a path, or a glob such as 'src/**/*.ts'")
	}
	if _, err := regexp.Compile(o.Grep); err != nil {
		return fmt.Errorf("--grep %s: %w; use Go's syntax, with a backslash before literal punctuation", quote(o.Grep), err)
	}
	return nil
}

// grep keeps the files whose committed content matches expr.
func grep(ctx context.Context, repo *git.Repo, files []git.Entry, expr string) ([]git.Entry, error) {
	re, err := regexp.Compile("(?m)" + expr)
	if err != nil {
		return nil, fmt.Errorf("--grep %s: %w", quote(expr), err)
	}
	var kept []git.Entry
	for _, file := range files {
		content, err := repo.Read(ctx, file.OID)
		if err != nil {
			return nil, fmt.Errorf("read %s for --grep: %w", text.Name(file.Path), err)
		}
		if re.MatchString(text.Decode(content)) {
			kept = append(kept, file)
		}
	}
	return kept, nil
}

// planned returns those of paths that belong to a unit, in plan order.
func planned(units []Unit, paths []string) []string {
	wanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		wanted[path] = true
	}
	var found []string
	for _, unit := range units {
		for _, file := range unit.Files {
			if wanted[file] {
				found = append(found, file)
			}
		}
	}
	return found
}

// quote shows an argument the way the user would type it.
func quote(arg string) string {
	if name := text.Name(arg); name != arg {
		return name
	}
	return placeholder.Quote(arg)
}
