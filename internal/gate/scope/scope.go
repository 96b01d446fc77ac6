// Package scope tells whether a gate must run for each unit or once for a batch,
// by tracing the scripts that it runs for uses of the unit's variables.
package scope

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A Scope says whether a gate's result depends on the unit that it is run for.
type Scope struct {
	// PerUnit is set if the gate reads the unit's variables, or may.
	PerUnit bool
	// Sure is set if it does, so that running it without a unit would prove nothing.
	Sure bool
	// Why is the evidence for PerUnit.
	Why string
}

// The last two alternatives are for a name that is put together or searched for.
var unitVariable = regexp.MustCompile(`RALPH_(UNIT|FILE|ATTEMPT|PROMPT_FILE)|RALPH_[^A-Z]|\^RALPH`)

// maxScriptBytes is the size of the largest file that is read as a script.
const maxScriptBytes = 1 << 20

// A Finder finds the scopes of a repository's gates. It is safe for concurrent use.
type Finder struct {
	Repo *git.Repo

	mu sync.Mutex
	// searched is the last commit searched whole, and readers are its files that name a unit's variable.
	searched string
	readers  []string
}

// At returns a function that gives a command's scope on tip, with any of the
// commits in work merged into it. The function is for one goroutine.
func (s *Finder) At(ctx context.Context, tip string, work ...string) func(command string) Scope {
	// edits are the blobs that the work has at each path that it changes.
	edits := map[string][]string{}
	var failed error
	for _, commit := range work {
		c, err := s.Repo.ReadCommit(ctx, commit)
		var changes []git.Change
		if err == nil && c.Parent != "" {
			changes, err = s.Repo.Changes(ctx, c.Parent, commit)
		}
		failed = errors.Join(failed, err)
		for _, c := range changes {
			if c.Status != 'D' {
				edits[c.Path] = append(edits[c.Path], c.OID)
			}
		}
	}
	files := sources{environ: os.Environ()}
	known := map[string][]string{}
	files.read = func(name string) []string {
		if _, ok := known[name]; !ok {
			var err error
			known[name], err = s.versions(ctx, tip, name, edits[name])
			failed = errors.Join(failed, err)
		}
		return known[name]
	}
	files.manifests = sync.OnceValue(func() (names []string) {
		entries, err := s.Repo.Files(ctx, tip)
		failed = errors.Join(failed, err)
		for _, e := range entries {
			names = append(names, e.Path)
		}
		for name := range edits {
			names = append(names, name)
		}
		return slices.DeleteFunc(names, func(name string) bool { return path.Base(name) != "package.json" })
	})
	files.reader = sync.OnceValue(func() string {
		readers, err := s.search(ctx, tip)
		failed = errors.Join(failed, err)
		for name := range edits {
			if mayRun(name) && slices.ContainsFunc(files.read(name), unitVariable.MatchString) {
				return name
			}
		}
		return append(readers, "")[0]
	})
	scopes := map[string]Scope{}
	return func(command string) Scope {
		scope, ok := scopes[command]
		if !ok {
			if scope = scopeOf(command, files); failed != nil && !scope.PerUnit {
				scope = Scope{PerUnit: true, Why: "its scripts cannot be read"}
			}
			scopes[command] = scope
		}
		return scope
	}
}

// versions returns a file's content at tip and in blobs. One that git does not have,
// being outside the repository or copied into worktrees, comes from the disk.
func (s *Finder) versions(ctx context.Context, tip, name string, blobs []string) (contents []string, err error) {
	if filepath.IsLocal(name) && tip != "" {
		blobs = append(slices.Clip(blobs), tip+":"+name)
	}
	for _, blob := range blobs {
		data, err := s.Repo.Read(ctx, blob)
		if err == nil {
			contents = append(contents, string(data))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(contents) > 0 {
		return contents, nil
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.Repo.Root, name)
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		var data []byte
		if info.Size() <= maxScriptBytes {
			data, _ = os.ReadFile(name) // the gate cannot read it either
		}
		contents = []string{string(data)}
	}
	return contents, nil
}

// search returns the files of commit that name a unit's variable. After the first, it reads only what has changed.
func (s *Finder) search(ctx context.Context, commit string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := slices.Clone(s.readers)
	var changes []git.Change
	var err error
	if s.searched == "" {
		readers, err = s.Repo.FilesMatching(ctx, commit, unitVariable.String())
	} else {
		changes, err = s.Repo.Changes(ctx, s.searched, commit)
	}
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		readers = slices.DeleteFunc(readers, func(name string) bool { return name == c.Path || name == c.OldPath })
		if data, err := s.Repo.Read(ctx, commit+":"+c.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if unitVariable.Match(data) {
			readers = append(readers, c.Path)
		}
	}
	s.searched, s.readers = commit, slices.DeleteFunc(readers, func(name string) bool { return !mayRun(name) })
	return slices.Clone(s.readers), nil
}

// mayRun is false for the files that name the variables only to document or configure a run.
func mayRun(name string) bool {
	return path.Ext(name) != ".md" && !slices.Contains([]string{"ralph-fanout.toml", "progress.txt", "prd.json"}, path.Base(name))
}
