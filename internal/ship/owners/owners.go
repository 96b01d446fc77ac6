// Package owners reads CODEOWNERS as GitHub and GitLab do.
package owners

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// maxSize is the size from which GitHub ignores the file.
	maxSize  = 3 * text.MB
	maxNotes = 5
)

// A File says who owns which paths.
type File struct {
	// Path is the first of Places that exists, or "".
	Path   string
	Places []string
	// Notes are warnings about what the forge ignores in it.
	Notes []string

	rules []rule
	// byName lists the rules that can match only a path with this folder or file
	// name in it, and under "" all others. A large file has tens of thousands.
	byName map[string][]int
	// spelling is how each owner was first written. The forges ignore case.
	spelling map[string]string
	ignored  int
}

type rule struct {
	// section is in lower case. GitHub has only the one without a name.
	section string
	glob    string
	// below says that the rule also holds for everything in a folder that matches.
	below    bool
	excludes bool
	owners   []string
}

// Load reads the file that the forge would use for a request into commit.
func Load(ctx context.Context, repo *git.Repo, commit string, gitlab bool) (*File, error) {
	places := []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}
	if gitlab {
		places = []string{"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}
	}
	for _, path := range places {
		content, size, err := repo.ReadStart(ctx, commit+":"+path, maxSize)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case size >= maxSize:
			return nil, fmt.Errorf("%s must be smaller than %d MB; shorten it, or use --split dir", path, maxSize/text.MB)
		}
		f := parse(path, text.Decode(content), gitlab)
		f.Places = places
		return f, nil
	}
	return &File{Places: places}, nil
}

// Of returns the owners of a file, sorted: those of the last rule that matches
// in each section, unless that section excludes it.
func (f *File) Of(path string) []string {
	candidates := slices.Clone(f.byName[""])
	for name := range strings.SplitSeq(path, "/") {
		candidates = append(candidates, f.byName[name]...)
	}
	slices.Sort(candidates)
	chosen := map[string]*rule{}
	for _, i := range slices.Backward(candidates) {
		if r := &f.rules[i]; (chosen[r.section] == nil || r.excludes) && r.matches(path) {
			chosen[r.section] = r
		}
	}
	var owners []string
	for _, r := range chosen {
		if !r.excludes {
			owners = append(owners, r.owners...)
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

func (r *rule) matches(path string) bool {
	return doublestar.MatchUnvalidated(r.glob, path) || r.below && doublestar.MatchUnvalidated(r.glob+"/**/*", path)
}

// add files a rule under the rarest of the plain names in its pattern.
func (f *File) add(r rule) {
	key := ""
	for name := range strings.SplitSeq(r.glob, "/") {
		if name != "" && !strings.ContainsAny(name, `*?[]\`) && (key == "" || len(f.byName[name]) < len(f.byName[key])) {
			key = name
		}
	}
	f.byName[key] = append(f.byName[key], len(f.rules))
	f.rules = append(f.rules, r)
}
