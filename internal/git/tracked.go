package git

import (
	"context"
	"strings"
)

// Tracked lists the files of the user's checkout that are in its index, and those of them that are symbolic links.
func (r *Repo) Tracked(ctx context.Context) (files, links []string, err error) {
	out, err := r.run(ctx, "ls-files", "-z", "--stage")
	for _, record := range fields(out) {
		about, name, _ := strings.Cut(record, "\t")
		if files = append(files, name); strings.HasPrefix(about, "120000") {
			links = append(links, name)
		}
	}
	return files, links, err
}
