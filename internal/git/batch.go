package git

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
)

// A batch is a long-lived git process that answers one request at a time. It
// starts on first use, and again after a failure.
type batch struct {
	dir, scratchDir string
	args, env       []string

	mu      sync.Mutex
	in      io.WriteCloser
	out     *bufio.Reader
	stderr  bytes.Buffer
	kill    context.CancelFunc
	wait    func() error
	scratch *os.File // carries the content for a process that reads paths
}

// ask sends request and lets read take exactly its answer.
func (b *batch) ask(ctx context.Context, request string, read func(*bufio.Reader) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exchange(ctx, request, read)
}

func (b *batch) exchange(ctx context.Context, request string, read func(*bufio.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if b.in == nil {
		if err := b.start(); err != nil {
			return newError(b.args, "", err)
		}
	}
	crashpoint.At(crashpoint.Git)
	defer crashpoint.At(crashpoint.Git)
	release := context.AfterFunc(ctx, b.kill)
	_, err := io.WriteString(b.in, request)
	if err == nil {
		err = read(b.out)
	}
	if killed := !release(); killed {
		b.stop()
		return ctx.Err()
	}
	if err != nil {
		b.stop()
		return newError(b.args, b.stderr.String(), err)
	}
	return nil
}

// store hands content to a `hash-object --stdin-paths` process and returns its id.
func (b *batch) store(ctx context.Context, content []byte) (id string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.scratch == nil {
		if b.scratch, err = createLocked(b.scratchDir, "object-"); err != nil {
			return "", err
		}
	}
	if _, err := b.scratch.WriteAt(content, 0); err != nil {
		return "", err
	}
	if err := b.scratch.Truncate(int64(len(content))); err != nil {
		return "", err
	}
	err = b.exchange(ctx, b.scratch.Name()+"\n", func(out *bufio.Reader) error {
		id, err = until(out, '\n')
		return err
	})
	return id, err
}

func (b *batch) start() error {
	ctx, kill := context.WithCancel(context.Background())
	cmd := proc.Command(ctx, "git", slices.Concat(pinned, b.args)...)
	cmd.Dir = b.dir
	cmd.Env = command{dir: b.dir, env: b.env}.environ(ctx)
	b.stderr.Reset()
	cmd.Stderr = &b.stderr
	in, err := cmd.StdinPipe()
	var out io.Reader
	if err == nil {
		out, err = cmd.StdoutPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return err
	}
	b.in, b.out, b.kill, b.wait = in, bufio.NewReaderSize(out, 64<<10), kill, cmd.Wait
	return nil
}

func (b *batch) stop() {
	if b.in != nil {
		b.in.Close()
		_, _ = io.Copy(io.Discard, b.out)
		_ = b.wait() // the reason for a failure is on stderr
		b.kill()
		b.in = nil
	}
}

func (b *batch) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
	if b.scratch != nil {
		b.scratch.Close()
		_ = os.Remove(b.scratch.Name())
		b.scratch = nil
	}
}

// until reads up to delimiter and drops it.
func until(out *bufio.Reader, delimiter byte) (string, error) {
	s, err := out.ReadString(delimiter)
	if err != nil {
		return "", err
	}
	return s[:len(s)-1], nil
}
