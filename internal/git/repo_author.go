package git

import "context"

// Author returns who wrote a commit and when, which a rebase keeps.
func (r *Repo) Author(ctx context.Context, commit string) (string, error) {
	headers, _, err := r.headers(ctx, commit)
	return headers["author"], err
}
