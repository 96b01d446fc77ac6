package proc

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// helperName is the helper's argv[0]. It does not hold the program's name,
	// so that `pkill -9 -f` aimed at us leaves the helper to clean up.
	helperName = "ralph-supervisor"
	pollingArg = "poll"

	socketFD = 3
	holdFD   = 4
)

// Taking over in init makes any binary that links this package its own helper,
// test binaries included.
func init() {
	if len(os.Args) == 0 || os.Args[0] != helperName {
		return
	}
	// init is tied to the main thread, which would slow every wake-up.
	// syscall.Exit skips exit hooks, such as the race detector's one-second wait.
	go func() { syscall.Exit(serve()) }()
	select {}
}

// A received is a request with the file descriptors that came with it.
type received struct {
	request
	fds []int
}

// A helper is the supervising process.
type helper struct {
	wire     *wire
	requests chan received // closed, then set to nil, when our parent has gone
	children chan os.Signal
	adopts   bool // Orphans become our children, so none can get away.
}

// serve runs commands until our parent hangs up, and returns the exit code.
func serve() int {
	unix.CloseOnExec(holdFD)
	w, err := newWire(os.NewFile(socketFD, "socket"))
	if err != nil {
		return 1
	}
	// These are caught, not ignored: a command would inherit an ignored signal,
	// ours or nohup's, while exec resets a caught one to its default.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT,
		unix.SIGTERM, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	h := &helper{
		wire:     w,
		requests: make(chan received),
		children: make(chan os.Signal, 1),
		adopts:   !slices.Contains(os.Args, pollingArg) && adoptOrphans(),
	}
	signal.Notify(h.children, unix.SIGCHLD)
	go listen(w, h.requests)

	for h.requests != nil {
		o, ok := <-h.requests
		if !ok {
			break
		}
		// A cancel here has crossed its command's exit on the wire.
		if !o.Cancel && !h.run(o) {
			// What cannot be killed would hold up every later command. Our
			// parent starts a fresh helper.
			return 1
		}
	}
	return 0
}

func listen(w *wire, requests chan<- received) {
	defer close(requests)
	for {
		var o received
		if w.receive(&o.request) != nil {
			return
		}
		if !o.Cancel {
			o.fds, w.incoming = w.incoming, nil
		}
		requests <- o
	}
}

// run sees one command through, and reports whether all of it is dead.
func (h *helper) run(o received) bool {
	h.reply(reply{})
	pid, err := o.start()
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		h.reply(reply{Errno: errno})
		return true
	}
	h.reply(reply{Pid: pid})

	j := newJob(h, pid)
	j.wait(o.Timeout)
	dead := j.end()
	h.reply(reply{Exit: j.exit})
	return dead
}

func (h *helper) reply(r reply) {
	_ = h.wire.send(r) // A parent that has gone is noticed by listen.
}

func (o received) start() (pid int, err error) {
	var files []uintptr
	for _, fd := range o.fds {
		defer unix.Close(fd)
		files = append(files, uintptr(fd))
	}
	if len(files) != standardStreams {
		return 0, syscall.EMFILE // The kernel drops descriptors that we have no room for.
	}
	// Not os/exec: its Wait would race with ours, which reaps every child.
	return syscall.ForkExec(o.Path, o.Args, &syscall.ProcAttr{
		Dir: o.Dir, Env: o.Env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}
