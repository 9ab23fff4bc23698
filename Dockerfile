FROM node:24-alpine AS build
# For sqlite3, when it cannot download its binary.
RUN apk add --no-cache python3 make g++
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund && JOBS=max npm rebuild sqlite3
COPY . .
# Packing builds, and package.json's "files" then says what the image holds.
RUN npm pack \
  && tar -xzf drover-*.tgz \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && find node_modules/sqlite3/build node_modules/sqlite3/deps -type f ! -name '*.node' -delete \
  && mv node_modules package/

FROM node:24-alpine
ENV NODE_ENV=production
COPY --from=build /src/package /opt/drover
RUN ln -s /opt/drover/apps/cli/bin/drover.js /usr/local/bin/drover
# The user "node", by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /home/node
EXPOSE 1235 1236 1238 9464 9820
ENTRYPOINT ["drover"]
CMD ["--help"]
