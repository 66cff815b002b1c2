package io.hollowmark.apiserver;

import io.hollowmark.apiserver.authentication.Authenticator;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.authorization.Impersonation;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;

/**
 * Authenticates and authorizes each request, and hands it to the {@link Router}. A write goes on
 * from there through admission and the registry to storage.
 */
final class ApiHandler implements RequestHandler {
  private final Authenticator authenticator;
  private final Authorizer authorizer;
  private final Router router;

  ApiHandler(Authenticator authenticator, Authorizer authorizer, Router router) {
    this.authenticator = authenticator;
    this.authorizer = authorizer;
    this.router = router;
  }

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    Reply reply = new Reply(request, response);
    try {
      RequestInfo target = RequestInfo.of(request);
      if (target.isPublic()) {
        router.routePublic(target, reply);
      } else {
        User sender =
            authenticator
                .authenticate(request)
                .orElseThrow(Authenticator::unauthorized)
                .authenticated();
        User user = Impersonation.actingUser(sender, request, authorizer);
        authorizer.require(Attributes.of(user, request.method(), target));
        router.route(request, target, user, reply);
      }
    } catch (RuntimeException refused) {
      reply.failure(refused);
    }
    return reply;
  }
}
