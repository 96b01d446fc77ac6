package git

import (
	"context"
	"strings"
)

// FilesMatching returns the text files of commit that match an extended regular expression.
func (r *Repo) FilesMatching(ctx context.Context, commit, pattern string) ([]string, error) {
	out, err := r.run(ctx, "grep", "--no-color", "--no-recurse-submodules", "--full-name", "-lIzE", "-e", pattern, commit, "--")
	if exitCode(err) == 1 {
		return nil, nil
	}
	var paths []string
	for _, name := range strings.FieldsFunc(out, func(r rune) bool { return r == 0 }) {
		paths = append(paths, strings.TrimPrefix(name, commit+":"))
	}
	return paths, err
}
