package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ReadEach gives use the content of each file in turn, without waiting for git between them.
// use must not read from the repository, nor keep content.
func (r *Repo) ReadEach(ctx context.Context, files []Entry, use func(file Entry, content []byte)) error {
	// So many ids fit the smallest pipe, so that writing them cannot wait for us to read.
	const atOnce = 200
	var content []byte
	for chunk := range slices.Chunk(files, atOnce) {
		var request strings.Builder
		for _, file := range chunk {
			request.WriteString(file.OID + "\x00")
		}
		err := r.objects.ask(ctx, request.String(), func(out *bufio.Reader) error {
			for _, file := range chunk {
				header, err := until(out, '\n')
				if err != nil {
					return err
				}
				if header != fmt.Sprintf("%s blob %d", file.OID, file.Size) {
					return fmt.Errorf("read %q: %s", file.Path, header)
				}
				content = slices.Grow(content[:0], int(file.Size)+1)[:file.Size+1] // a newline follows
				if _, err := io.ReadFull(out, content); err != nil {
					return err
				}
				use(file, content[:file.Size])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
