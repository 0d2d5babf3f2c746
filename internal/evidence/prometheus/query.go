package prometheus

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// A query is asked for a span of time, in parts.
type query struct {
	// text may have a span, for the length of a part. With that, the answer is one point for each part.
	text string
	step time.Duration
	// part is the longest that one request covers.
	part time.Duration
}

const (
	// span is no text that a quoted value of the user's can have.
	span        = "[\x00]"
	day         = 24 * time.Hour
	longestPart = 14 * day
	timeout     = 5 * time.Minute
)

func summary(text string) query { return query{text, time.Hour, longestPart} }
func hourly(text string) query  { return query{text, time.Hour, longestPart / 2} }

// each hands over the answer for each part of the window, the oldest first. A part that is too large is halved.
func (r *reader) each(q query, use func(model.Matrix)) error {
	for start := r.Start(); start.Before(r.End); {
		length := min(q.part, r.End.Sub(start))
		answer, err := r.ask(q, start, start.Add(length))
		if errors.Is(err, errTooLarge) && length > q.step {
			q.part = max((length / 2).Truncate(q.step), q.step)
			continue
		}
		if errors.Is(err, errTooLarge) {
			return fmt.Errorf("%w, even for %s; name a namespace with -n, or raise its limits", err,
				model.Duration(length))
		}
		if err != nil {
			return err
		}
		use(answer)
		start = start.Add(length)
	}
	return nil
}

// all returns the answers for all parts. A series may be in it several times.
func (r *reader) all(q query) (all model.Matrix, _ error) {
	err := r.each(q, func(answer model.Matrix) { all = append(all, answer...) })
	return all, err
}

// at returns the answer for one moment.
func (r *reader) at(text string, moment time.Time) (model.Matrix, error) {
	return r.ask(query{text: text, step: time.Hour}, moment.Add(-time.Hour), moment)
}

func (r *reader) ask(q query, after, end time.Time) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(r.ctx, timeout)
	defer cancel()
	var value model.Value
	var warnings v1.Warnings
	var err error
	if text := strings.ReplaceAll(q.text, span, "["+model.Duration(end.Sub(after)).String()+"]"); text != q.text ||
		end.Sub(after) == q.step {
		value, warnings, err = r.api.Query(ctx, text, end)
	} else {
		value, warnings, err = r.api.QueryRange(ctx, text, v1.Range{Start: after.Add(q.step), End: end, Step: q.step})
	}
	// Some servers pass their remarks on a query's style as warnings.
	warnings = slices.DeleteFunc(warnings, func(text string) bool { return strings.HasPrefix(text, "PromQL info") })
	switch _, isMalformed := errors.AsType[*v1.Error](err); {
	case isMalformed:
		return nil, errors.New("its answer is not a whole one of Prometheus; check the URL, and any proxy before it")
	case err != nil:
		return nil, err
	case len(warnings) > 0:
		return nil, fmt.Errorf("%w: %.200q; try again when that is mended", ErrPartial, warnings[0])
	}
	return asMatrix(value), nil
}

// asMatrix leaves out the points that are no amount, and the series that then have none.
func asMatrix(value model.Value) model.Matrix {
	matrix, _ := value.(model.Matrix)
	vector, _ := value.(model.Vector)
	for _, sample := range vector {
		point := model.SamplePair{Timestamp: sample.Timestamp, Value: sample.Value}
		matrix = append(matrix, &model.SampleStream{Metric: sample.Metric, Values: []model.SamplePair{point}})
	}
	return slices.DeleteFunc(matrix, func(s *model.SampleStream) bool {
		s.Values = slices.DeleteFunc(s.Values, func(p model.SamplePair) bool {
			return math.IsNaN(float64(p.Value)) || p.Value < 0 || p.Value > 1e15
		})
		return len(s.Values) == 0
	})
}
