package guard

import (
	"context"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// maxInspected is how much of a file the guards read.
	maxInspected = 8 << 20
	// maxFile is what GitHub takes. One such file in a branch's history stops every push.
	maxFile = 100 << 20
)

// read returns the start of a blob, or nothing for a link, a submodule or an absent file.
func (in inspection) read(ctx context.Context, mode, id string) ([]byte, error) {
	if !isRegular(mode) {
		return nil, nil
	}
	content, size, err := in.repo.ReadStart(ctx, id, maxInspected)
	in.sizes[id] = size
	return content, err
}

// hugeFiles comes after conflictMarkers, which has read every new blob and so knows its size.
func (in inspection) hugeFiles(ctx context.Context) (string, error) {
	var paths []string
	for _, c := range in.changes {
		if in.sizes[c.OID] <= maxFile || c.OID == c.OldOID || in.lifted(c) {
			continue
		}
		if _, err := in.read(ctx, c.OldMode, c.OldOID); err != nil {
			return "", err
		}
		if in.sizes[c.OldOID] <= maxFile {
			paths = append(paths, c.Path)
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	return fmt.Sprintf("left over 100 MB in %s: remove that, or have git ignore it", text.List(paths)), nil
}
