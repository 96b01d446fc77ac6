package author

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var objectStart = pattern(`\{\s*"`)

// decodeAnswer reads the last JSON object in an answer that has key. Models
// wrap theirs in prose and code fences, whatever they are told.
func decodeAnswer(answer, key string, into any) error {
	var found json.RawMessage
	problem := fmt.Errorf("the answer holds no JSON object with the key %q", key)
	for {
		at := objectStart().FindStringIndex(answer)
		if at == nil {
			break
		}
		answer = answer[at[0]:]
		var object map[string]json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(answer))
		err := decoder.Decode(&object)
		end := int(decoder.InputOffset())
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			end = max(1, int(bad.Offset)-1)
			problem = fmt.Errorf("the answer is not valid JSON: %w after %q", err, text.Tail(answer[:end], 1, 60))
		} else if err != nil {
			end, problem = len(answer), errors.New("the answer's JSON is cut off before its end")
		} else if value, ok := object[key]; ok && string(value) != "null" {
			found = json.RawMessage(answer[:end])
		}
		answer = answer[end:]
	}
	if found == nil {
		return problem
	}
	err := json.Unmarshal(found, into)
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a JSON %s; keep to the form that was asked for", bad.Field, bad.Value)
	}
	return err
}

// A reference is a story's id, which a model may give as a number.
type reference string

func (r *reference) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] != '"' && json.Unmarshal(data, &number) == nil {
		*r = reference(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(r))
}
