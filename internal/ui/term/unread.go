package term

import (
	"os"

	"golang.org/x/sys/unix"
)

// unread reports whether f is a pipe that has lost its reader. A write would
// tell too, but the next line may be twenty minutes away.
func unread(f *os.File) (gone bool) {
	info, err := f.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
			_, err := unix.Poll(polled, 0)
			gone = err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		})
	}
	return gone
}
