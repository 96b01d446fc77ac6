package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxPipeSize is the most that a pipe can hold on Linux without privileges.
const maxPipeSize = 1 << 20

// streams connects a command to its Spec's input and writers. The command
// gets the pipes themselves, so no output passes through the supervisor.
type streams struct {
	theirs, ours []*os.File
	copying      sync.WaitGroup
}

// open returns the command's standard input, output and error. The caller
// must call finish, also after an error.
func (s *streams) open(spec Spec) ([]int, error) {
	stdin, inErr := s.input(spec.Stdin)
	stdout, outErr := s.output(spec.Stdout)
	stderr, errErr := stdout, error(nil)
	if spec.Stderr != nil {
		stderr, errErr = s.output(spec.Stderr)
	}
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	return []int{int(stdin.Fd()), int(stdout.Fd()), int(stderr.Fd())}, nil
}

func (s *streams) input(data string) (*os.File, error) {
	if data == "" {
		// Given a pipe, even an empty one, ripgrep searches that instead of the folder.
		null, err := os.Open(os.DevNull)
		s.theirs = append(s.theirs, null)
		return null, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.theirs, s.ours = append(s.theirs, r), append(s.ours, w)
	s.copying.Go(func() {
		_, _ = w.WriteString(data) // A command need not read its input.
		w.Close()
	})
	return r, nil
}

func (s *streams) output(dst io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if dst == nil {
		dst = io.Discard
	}
	s.theirs, s.ours = append(s.theirs, w), append(s.ours, r)
	s.copying.Go(func() { drain(dst, r) })
	return w, nil
}

// finish delivers what is left in the pipes. It does not wait for their end,
// because a daemon that is not ours (an ssh master) may have been handed one.
func (s *streams) finish() {
	for _, f := range s.ours {
		_ = f.SetDeadline(time.Now()) // Fails only for input that is already closed.
	}
	s.copying.Wait()
	for _, f := range append(s.ours, s.theirs...) {
		f.Close()
	}
}

var drainBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// drain copies pipe to dst until its deadline passes, then copies what it
// holds at that moment. It reads on when dst fails, or the command would block.
func drain(dst io.Writer, pipe *os.File) {
	array := drainBuffers.Get().(*[32 << 10]byte)
	defer drainBuffers.Put(array)
	buf := array[:]
	for {
		n, err := pipe.Read(buf)
		if err != nil {
			break
		}
		_, _ = dst.Write(buf[:n])
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for left := maxPipeSize; left > 0; {
			n, _ := unix.Read(int(fd), buf) // The pipe is non-blocking.
			if n <= 0 {
				return
			}
			_, _ = dst.Write(buf[:n])
			left -= n
		}
	})
}
