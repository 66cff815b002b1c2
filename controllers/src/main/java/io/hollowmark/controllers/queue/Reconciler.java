package io.hollowmark.controllers.queue;

import io.hollowmark.runtime.loop.Future;

/**
 * Brings one object nearer to its spec: it reads the informers, makes a plan without I/O, and
 * carries the plan out. One object has one reconcile at a time.
 *
 * @param <T> the object, or its key if the controller also acts on objects that are gone
 */
@FunctionalInterface
public interface Reconciler<T> {
  /** Holds a worker until the result completes. A failure is retried with back-off. */
  Future<?> reconcile(T object);
}
