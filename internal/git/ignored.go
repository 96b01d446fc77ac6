package git

import "context"

// Ignored lists what git ignores in the user's checkout. A folder that is ignored whole is one entry, ending in a slash.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return fields(out), err
}
