package ralph

import (
	"io"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Of a larger progress log we read the start, which has its patterns, and the latest entries.
const logHead, logTail = 1 * text.MB, 15 * text.MB

// readLog refuses no size, since the log grows by our own doing.
func readLog(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() <= logHead+logTail {
		return text.ReadAll(io.LimitReader(file, logHead+logTail), logHead+logTail)
	}
	head, err := text.ReadAll(io.NewSectionReader(file, 0, logHead), logHead)
	if err != nil {
		return "", err
	}
	tail, err := text.ReadAll(io.NewSectionReader(file, info.Size()-logTail, logTail), logTail)
	_, tail, _ = strings.Cut(tail, "\n")
	return head[:strings.LastIndexByte(head, '\n')+1] + "---\n" + tail, err
}
