package author

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxQuestions = 5
	maxOptions   = 6
)

// A Question is the agent's, with the user's answer once there is one.
type Question struct {
	Text    string   `json:"question"`
	Options []string `json:"options"`
	Answer  string   `json:"-"`
}

const questionsPrompt = `You will soon write a PRD for the request below. First, ask the user what you need to know. Read the repository as far as you need. Change nothing.

Ask at most %d questions, and only those whose answer would change the stories: scope, behaviour, what to leave out, and for a new project its language and tools. Ask nothing that the request or the repository settles. Offer two to four short options where you can.

End your answer with one JSON object of this form, with an empty list if all is clear:

{"questions": [{"question": <text>, "options": [<text>, <text>]}]}

## Request

%s
`

// Questions asks the agent what it needs to know about a wish.
func (a *Adviser) Questions(ctx context.Context, wish string) (questions []Question, err error) {
	err = a.ask(ctx, "its questions", fmt.Sprintf(questionsPrompt, maxQuestions, wish), func(answer string) error {
		var got struct {
			Questions []Question `json:"questions"`
		}
		if err := decodeAnswer(answer, "questions", &got); err != nil {
			return err
		}
		questions = got.Questions[:min(maxQuestions, len(got.Questions))]
		for i := range questions {
			q := &questions[i]
			if q.Text = text.Head(text.Line(q.Text), 1000); q.Text == "" {
				return errors.New(`each question needs its text in "question"`)
			}
			q.Options = q.Options[:min(maxOptions, len(q.Options))]
			for j, option := range q.Options {
				q.Options[j] = text.Head(text.Line(option), 300)
			}
		}
		return nil
	})
	return questions, err
}

// Interview fills in the answers, a line of in for each. Those that are empty,
// or come after the end of in, are left to the agent.
func Interview(ctx context.Context, questions []Question, in io.Reader, out io.Writer) error {
	if len(questions) > 0 {
		fmt.Fprintln(out, "\nAnswer with a letter or in your own words. An empty line leaves the choice to the agent.")
	}
	reader := bufio.NewReader(in)
	for i := range questions {
		q := &questions[i]
		fmt.Fprintf(out, "\n%d/%d %s\n", i+1, len(questions), q.Text)
		for j, option := range q.Options {
			fmt.Fprintf(out, "  %c) %s\n", 'a'+j, option)
		}
		fmt.Fprint(out, "> ")
		reply, err := readLine(ctx, reader)
		q.Answer = q.choose(text.Line(reply))
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(out, "\nThe input has ended; the agent decides what is still open.")
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// choose spells out a reply such as "b" or "a, c".
func (q Question) choose(reply string) string {
	var chosen []string
	for _, letter := range strings.FieldsFunc(strings.ToLower(reply), func(r rune) bool { return strings.ContainsRune(" ,.)", r) }) {
		if len(letter) != 1 || letter[0] < 'a' || int(letter[0]-'a') >= len(q.Options) {
			return reply
		}
		chosen = append(chosen, q.Options[letter[0]-'a'])
	}
	return strings.Join(chosen, "; ")
}

// readLine gives way to Ctrl+C, which we catch and which so does not end a read.
func readLine(ctx context.Context, reader *bufio.Reader) (string, error) {
	var reply string
	done := make(chan error, 1)
	go func() {
		var err error
		reply, err = reader.ReadString('\n')
		done <- err
	}()
	select {
	case err := <-done:
		return reply, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
