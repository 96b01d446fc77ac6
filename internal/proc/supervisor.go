package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Spec describes a command. It runs in its own session, without a terminal.
type Spec struct {
	Args  []string // Args[0] is looked up on our PATH unless it holds a slash.
	Dir   string
	Env   []string // Added to Environ. PWD is set to Dir.
	Unset []string // Names removed from Environ.
	Stdin string

	// A nil Stdout discards; a nil Stderr shares Stdout's pipe, which keeps the
	// two in order. Otherwise they are written to concurrently. Their errors
	// are ignored, and no write follows Run's return.
	Stdout, Stderr io.Writer

	Timeout time.Duration // Zero means none. Time that the machine sleeps is not counted.
}

// Exit is how a command ended. One that we stopped may still exit 0, so check
// TimedOut and Canceled before Code.
type Exit struct {
	Code               int // 128+n for signal n
	TimedOut, Canceled bool
}

// A Supervisor runs commands, one at a time, as children of a helper process:
// our own binary, started again. The helper ends whatever a command leaves
// running, and ends everything when we die.
type Supervisor struct {
	hold    *os.File
	polling bool // Track descendants as on macOS, whatever the system.

	mu     sync.Mutex
	helper *exec.Cmd // nil until needed, and after it has died
	wire   *wire
}

// NewSupervisor returns a supervisor that starts its helper on first need.
//
// The helper keeps hold open until all its processes are dead, so that a flock
// on hold outlasts our crash for just that long. Commands do not inherit it.
// hold may be nil; it remains the caller's to close, after Close.
func NewSupervisor(hold *os.File) *Supervisor {
	return &Supervisor{hold: hold}
}

// Run runs a command and returns once it and all its descendants are dead.
// A command that fails, times out or is cancelled is no error: an error means
// that the program could not be started or that the helper failed.
func (s *Supervisor) Run(ctx context.Context, spec Spec) (Exit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return Exit{Code: 128 + int(syscall.SIGINT), Canceled: true}, nil
	}
	req, err := spec.request()
	if err != nil {
		return Exit{}, err
	}
	var std streams
	defer std.finish()
	fds, err := std.open(spec)
	if err != nil {
		return Exit{}, fmt.Errorf("start %s: %w", req.Args[0], err)
	}
	if s.submit(req, fds) != nil {
		// The helper died while idle. It had not accepted the command, so a
		// second try cannot run it twice.
		if err := s.submit(req, fds); err != nil {
			return Exit{}, fmt.Errorf("start the process supervisor: %w", err)
		}
	}
	return s.await(ctx, req)
}

// Close waits for a running command and then ends the helper.
func (s *Supervisor) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.helper == nil {
		return nil
	}
	err := s.stop()
	if _, died := errors.AsType[*exec.ExitError](err); died {
		return nil // It was idle, so nothing was lost with it.
	}
	return err
}

func (s Spec) request() (request, error) {
	if len(s.Args) == 0 {
		return request{}, errors.New("no command to run")
	}
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return request{}, err
	}
	path := s.Args[0]
	if !strings.Contains(path, "/") {
		if path, err = exec.LookPath(path); err != nil {
			return request{}, err
		}
	}
	return request{Path: path, Args: s.Args, Dir: dir, Env: s.environ(dir), Timeout: s.Timeout}, nil
}

// submit hands a command to the helper, which it starts if there is none.
func (s *Supervisor) submit(req request, fds []int) error {
	if s.helper == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	err := s.wire.send(req, fds...)
	if err == nil {
		err = s.wire.receive(new(reply))
	}
	if err != nil {
		return errors.Join(err, s.stop())
	}
	return nil
}

func (s *Supervisor) await(ctx context.Context, req request) (Exit, error) {
	var started, ended reply
	if s.wire.receive(&started) != nil {
		return Exit{}, s.lost(req)
	}
	if started.Errno != 0 {
		return Exit{}, fmt.Errorf("start %s in %s: %w", req.Args[0], req.Dir, started.Errno)
	}

	w, sent := s.wire, make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		_ = w.send(request{Cancel: true}) // A broken wire shows in the receive below.
		close(sent)
	})
	err := w.receive(&ended)
	if !disarm() {
		<-sent // A late cancel must not hit the next command.
	}
	if err != nil {
		killSession(started.Pid)
		return Exit{}, s.lost(req)
	}
	return ended.Exit, nil
}

func (s *Supervisor) lost(req request) error {
	return fmt.Errorf("the process that supervised %s died: %w", req.Args[0], cmp.Or(s.stop(), io.ErrUnexpectedEOF))
}

func (s *Supervisor) start() error {
	self, err := executable()
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	w, err := newWire(ours)
	if err != nil {
		return err
	}
	helper := &exec.Cmd{
		Path:       self,
		Args:       []string{helperName},
		Dir:        "/",
		ExtraFiles: []*os.File{theirs, s.hold}, // socketFD and holdFD
		// Its own session keeps it out of reach of signals to our group or terminal.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if s.hold == nil {
		helper.ExtraFiles = helper.ExtraFiles[:1]
	}
	if s.polling {
		helper.Args = append(helper.Args, pollingArg)
	}
	if err := helper.Start(); err != nil {
		w.conn.Close()
		return err
	}
	s.helper, s.wire = helper, w
	return nil
}

// stop hangs up, which makes the helper exit.
func (s *Supervisor) stop() error {
	s.wire.conn.Close()
	err := s.helper.Wait()
	s.helper, s.wire = nil, nil
	return err
}

// A RunFunc runs a command as Supervisor.Run does.
type RunFunc func(context.Context, Spec) (Exit, error)
