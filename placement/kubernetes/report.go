package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func (s *scheduler) announce(ctx context.Context, p *pod) error {
	if p.displaced != "" {
		_ = s.record(ctx, p, v1.EventTypeWarning, "Displaced", p.displaced) // A failure is logged.
	}
	if p.message != "" {
		_ = s.record(ctx, p, v1.EventTypeWarning, "SLAMissed", p.message)
	}
	return s.record(ctx, p, v1.EventTypeNormal, "Scheduled", "bound to "+p.node)
}

// explainWaiting gives a pod the condition PodScheduled=False, which autoscalers look for, and
// an Event if its reason is new or a reminder is due. Binding sets the condition to True.
func (s *scheduler) explainWaiting(ctx context.Context, p *pod) error {
	if len(p.Spec.SchedulingGates) > 0 { // The API server has given it a reason of its own.
		return nil
	}
	want := v1.PodCondition{
		Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: v1.PodReasonUnschedulable, Message: p.message, LastTransitionTime: metav1.Now(),
	}
	if !p.isPending() { // It has room, but could not be bound.
		want.Reason = v1.PodReasonSchedulerError
	}
	for _, has := range p.Status.Conditions {
		if has.Type == want.Type && has.Status == want.Status {
			if has.Reason == want.Reason && has.Message == want.Message && !s.remind {
				return nil
			}
			want.LastTransitionTime = has.LastTransitionTime
		}
	}
	// With the version in it, the patch fails on a pod that has been bound or replaced meanwhile.
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   v1.PodStatus      `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: p.ResourceVersion}, v1.PodStatus{Conditions: []v1.PodCondition{want}}})
	if err != nil {
		return err
	}
	_, err = s.client.CoreV1().Pods(p.Namespace).Patch(ctx, p.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err == nil {
		return s.record(ctx, p, v1.EventTypeWarning, "FailedScheduling", p.message)
	}
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		s.fail(ctx, "setting a pod's condition", err)
	}
	return err
}

// record logs what became of a pod, and makes it an Event.
func (s *scheduler) record(ctx context.Context, p *pod, eventType, reason, message string) error {
	level, now := slog.LevelInfo, metav1.Now()
	if eventType == v1.EventTypeWarning {
		level = slog.LevelWarn
	}
	s.options.Logger.Log(ctx, level, message, "pod", p.Namespace+"/"+p.Name)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := s.client.CoreV1().Events(p.Namespace).Create(ctx, &v1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", p.UID, now.UnixNano())},
		InvolvedObject: v1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: p.Namespace, Name: p.Name, UID: p.UID},
		Type:           eventType, Reason: reason, Message: message,
		Source:         v1.EventSource{Component: SchedulerName},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if err != nil {
		s.fail(ctx, "recording an Event", err)
	}
	return err
}

// fail logs an error, unless the scheduler is stopping.
func (s *scheduler) fail(ctx context.Context, doing string, err error) {
	if ctx.Err() != context.Canceled {
		s.options.Logger.Error(doing+" failed", "error", err)
	}
}
